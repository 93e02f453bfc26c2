"""`Nothing declares X` is said only where nothing does."""

from tests.support.wheels import build_wheel

KIT = {"kit/__init__.py": "def old(): ...\n"}


def manifest(name, *dependencies):
    return f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {list(dependencies)!r}\n'


def test_a_library_behind_a_marker_or_needed_by_a_wheel(project):
    project.publish("addon==1", {"addon.py": ""}, requires=["python-needed", "by-url @ https://example.test/a.zip"])
    project.index.add(build_wheel("python-needed==1", {"needed.py": ""}, project.wheels, tag="cp27-cp27m-win32"))
    requirements = 'addon\npyyaml; python_version < "3.9"\nbackport==1; sys_platform == "aix"\n'
    app = "import backport, yaml, needed, by_url\n"
    project.write({"requirements.txt": requirements, **{f"app{number}.py": app for number in range(10)}})
    reasons = project.assert_as_marked().unverified
    assert reasons["backport"].startswith(
        'requirements.txt:3 declares backport, but only where `sys_platform == "aix"`'
    )
    assert reasons["yaml"].startswith("requirements.txt:2 declares pyyaml")
    assert reasons["needed"].startswith("addon requires python-needed")
    assert reasons["by_url"].startswith("addon requires by-url")


def test_a_git_url_says_where_it_is_stated(project):
    requirements = "git+https://example.test/FusedKernels.git@v2\ngit+https://example.test/torch-extras.git\n"
    project.write({"requirements.txt": requirements, "app.py": "import fused_kernels, torch\n"})
    reasons = project.check().unverified
    assert "a git URL" in reasons["fused_kernels"]
    assert "requirements.txt:1" in reasons["fused_kernels"]
    assert reasons["torch"] == "nothing declares `torch`"


def test_the_packages_of_another_project_are_the_repositorys_own(project):
    project.publish("kit==1", KIT)
    project.publish("shared==9", {"shared/__init__.py": ""})
    project.publish("released==1", {"released/__init__.py": ""})
    files = {
        "libs/shared/pyproject.toml": manifest("shared"),
        "libs/shared/src/shared/__init__.py": "helper = 1",
        "libs/cloud/pyproject.toml": manifest("corp-cloud"),
        "libs/cloud/corp/cloud/__init__.py": "",
        "libs/cloud/kit.py": "new = 1",
        "libs/released/pyproject.toml": manifest("released"),
        "libs/released/released/__init__.py": "new = 1",
        "third_party/kit/pyproject.toml": manifest("kit"),
        "third_party/kit/kit/__init__.py": "new = 1",
        "api/pyproject.toml": manifest("api", "shared", "kit", "released==1"),
        "api/app.py": """
            from shared import helper
            import corp.cloud
            from kit import new  # missing-import
            from released import new  # missing-import
        """,
        "scripts/run.py": "import shared, corp.cloud\n",
    }
    assert project.write(files).assert_as_marked().unverified == {}


def test_advice_names_only_a_distribution_that_is_known(project):
    project.write(
        {"app.py": "import ldap, torch, obscure, fleet\n", "compatcheck.toml": 'import-names.fleet = "f-kit"'}
    )
    remedies = {each["name"]: each["remedy"] for each in project.check().json["summary"]["unverified_libraries"]}
    names = {"ldap": "python-ldap", "torch": "torch", "obscure": "DISTRIBUTION", "fleet": "f-kit"}
    assert remedies == {library: f'with = ["{name}==VERSION"]' for library, name in names.items()}
