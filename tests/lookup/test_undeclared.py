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


def test_advice_names_only_a_distribution_that_is_known(project):
    project.write(
        {"app.py": "import ldap, torch, obscure, fleet\n", "compatcheck.toml": 'import-names.fleet = "f-kit"'}
    )
    remedies = {each["name"]: each["remedy"] for each in project.check().json["summary"]["unverified_libraries"]}
    names = {"ldap": "python-ldap", "torch": "torch", "obscure": "DISTRIBUTION", "fleet": "f-kit"}
    assert remedies == {library: f'with = ["{name}==VERSION"]' for library, name in names.items()}
