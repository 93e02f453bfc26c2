"""The version that is checked is the one that the project's own installer would choose."""

import pytest

from tests.support.index import LoopbackIndex
from tests.support.wheels import build_wheel

OWN_FILES = {"UV_NO_CONFIG": ""}


def manifest(*dependencies, name="app", python=">=3.11"):
    listed = ", ".join(f'"{each}"' for each in dependencies)
    return f'[project]\nname = "{name}"\nrequires-python = "{python}"\ndependencies = [{listed}]\n'


def uv_index(url, more=""):
    return f'[[tool.uv.index]]\nname = "team"\nurl = "{url}"\n{more}\n'


def poetry_source(name, url, priority):
    return f'[[tool.poetry.source]]\nname = "{name}"\nurl = "{url}"\npriority = "{priority}"\n'


def pdm_source(url, more=""):
    return f'[[tool.pdm.source]]\nname = "team"\nurl = "{url}"\n{more}\n'


@pytest.fixture
def team(project):
    """A second index, whose only kit is older than any on the main one."""
    with LoopbackIndex() as server:
        server.add(build_wheel("kit==0.5", {"kit/__init__.py": ""}, project.scratch))
        yield server


def asked_for_kit(index):
    return any("kit" in path for path in index.requests)


PRIVATE = {
    "uv's first index": lambda url: {"pyproject.toml": manifest("kit") + uv_index(url)},
    "uv.toml": lambda url: {"requirements.txt": "kit", "uv.toml": f'extra-index-url = ["{url}"]'},
    "a lock's registry": lambda url: {
        "pyproject.toml": manifest("kit"),
        "uv.lock": f'version = 1\n[[package]]\nname = "kit"\nversion = "0.5"\nsource = {{ registry = "{url}" }}',
    },
    "a lock's address of a wheel": lambda url: {
        "pylock.toml": '[[packages]]\nname = "kit"\nversion = "0.5"\n'
        f'wheels = [{{url = "{url[:-7]}files/kit-0.5-cp27-none-win32.whl"}}, '
        f'{{url = "{url[:-7]}files/kit-0.5-py3-none-any.whl"}}]'
    },
    "PDM's include_packages": lambda url: {
        "pyproject.toml": manifest("kit") + pdm_source(url, 'include_packages = ["k*"]')
    },
    "pixi's extra index": lambda url: {
        "pixi.toml": f'[pypi-options]\nextra-index-urls = ["{url}"]\n[pypi-dependencies]\nkit = "*"'
    },
    "a side file's index": lambda url: {"requirements-gpu.txt": f"-i {url}\nkit", "requirements.txt": ""},
}


@pytest.mark.parametrize("files", PRIVATE.values(), ids=PRIVATE)
def test_a_private_name_is_not_asked_of_the_main_index(project, checked, team, files):
    assert checked(files(team.url), env=OWN_FILES) == ["0.5"]
    assert not asked_for_kit(project.index)


def test_each_installer_combines_two_indexes_in_its_own_way(project, checked_projects, team):
    pooled = '[tool.uv]\nindex-strategy = "unsafe-best-match"\n'
    first_match = '[tool.uv]\nindex-strategy = "unsafe-first-match"\n'
    in_order = "[tool.pdm.resolution]\nrespect-source-order = true\n"
    public = '[[tool.poetry.source]]\nname = "PyPI"\npriority = "primary"\n'
    checked_projects(
        {
            "3.0": [
                manifest("kit") + pooled + uv_index(team.url),
                manifest("kit>0.5") + first_match + uv_index(team.url),
                manifest("kit") + pdm_source(team.url),
                manifest("kit") + in_order + pdm_source(team.url),
                manifest("kit") + public + poetry_source("team", team.url, "primary"),
                manifest("kit") + poetry_source("team", team.url, "supplemental"),
            ],
            "0.5": [
                manifest("kit") + first_match + uv_index(team.url),
                manifest("kit<1") + in_order + pdm_source(team.url),
                manifest("kit<1") + poetry_source("team", team.url, "supplemental"),
            ],
        }
    )


def test_overrides_and_preferences(project, checked_projects):
    project.publish("addon==1.0", {"addon.py": ""}, requires=["kit<1.5"])
    project.publish("kit==4.0b1", {"kit/__init__.py": ""})
    for_addon = '{package = {name = "addon"}, dependencies = ["kit<3"]}'
    checked_projects(
        {
            "2.0": [
                manifest("kit==1.0") + '[tool.uv]\noverride-dependencies = ["kit==2.0"]',
                manifest("addon", "kit") + '[tool.uv]\noverride-dependencies = ["kit<3"]',
                manifest("addon") + f"[tool.uv]\noverride-dependencies = [{for_addon}]",
                manifest("addon") + '[tool.pdm.resolution.overrides]\nkit = "<3"',
                '[tool.poetry.dependencies]\nkit = "~=2"',
            ],
            "1.5": [manifest("kit>1") + '[tool.uv]\nresolution = "lowest-direct"'],
            "3.0": [manifest("kit>=2.0rc1") + "[tool.uv]\npackage = false"],
            "4.0b1": [
                manifest("kit>=2.0rc1"),
                '[tool.poetry.dependencies]\nkit = {version = "*", allow-prereleases = true}',
            ],
            None: [manifest("addon") + '[tool.uv]\nexclude-dependencies = ["kit"]'],
        }
    )


def test_a_group_limits_the_main_libraries_only_where_the_installer_solves_them_together(project, checked_projects):
    project.publish("addon==1.0", {"addon.py": ""}, requires=["kit<2"])
    groups = [manifest("kit") + f'[dependency-groups]\ndev = ["{pin}"]\n' for pin in ("kit<2", "addon")]
    checked_projects({"3.0": groups, "1.5": [text + "[tool.uv]\npackage = false" for text in groups]})


def test_each_installer_reads_requires_python_in_its_own_way(project, checked_projects):
    project.publish("kit==4.0", {"kit/__init__.py": ""}, requires_python=">=3.10")
    project.publish("kit==5.0", {"kit/__init__.py": ""}, requires_python="<3.11")
    checked_projects(
        {
            "4.0": [manifest("kit", python=">=3.9")],
            "5.0": [manifest("kit", python=">=3.9") + "[tool.uv]\npackage = false"],
            "3.0": [manifest("kit", python=">=3.9") + "[tool.poetry]\npackage-mode = false"],
        }
    )


def test_cut_offs(project, checked_projects):
    project.publish("kit==4.0", {"kit/__init__.py": ""}, uploaded="2020-06-15T12:00:00Z")
    project.publish("kit==5.0", {"kit/__init__.py": ""}, uploaded="2999-01-01T00:00:00Z")
    early = manifest("kit") + '[tool.uv]\nexclude-newer = "2019-01-01"\n'
    checked_projects(
        {
            "3.0": [early, manifest("kit") + '[tool.pdm.resolution]\nexclude-newer = "2019-01-01T00:00:00Z"'],
            "4.0": [manifest("kit") + f'[tool.uv]\nexclude-newer = "{age}"' for age in ("2 weeks", "P7D")],
            "5.0": [early + "exclude-newer-package = { kit = false }"],
        }
    )


def test_uvs_variables_and_file_outrank_the_manifest(project, checked, team):
    files = {"pyproject.toml": manifest("kit") + uv_index(team.url)}
    assert checked(files, env={"UV_INDEX": project.index.url}) == ["3.0"]
    assert checked({"uv.toml": "offline = false"}, env=OWN_FILES) == ["3.0"]


def test_another_installers_index_is_only_a_last_resort(checked, team):
    variables = {"PIP_EXTRA_INDEX_URL": team.url}
    assert checked({"pyproject.toml": manifest("kit") + "[tool.uv]\npackage = false"}, env=variables) == ["3.0"]
    assert not asked_for_kit(team)
    assert checked({"pyproject.toml": manifest("kit<1") + "[tool.poetry]\nversion = '1'"}, env=variables) == ["0.5"]


def test_constraints_from_a_variable(project, checked):
    assert checked({"requirements.txt": "kit", "ci/caps": "kit<2"}, env={"PIP_CONSTRAINT": "ci/caps"}) == ["1.5"]
    notices = project.check(env={"UV_CONSTRAINT": "gone"}).json["summary"]["notices"]
    assert any("UV_CONSTRAINT names `gone`" in notice for notice in notices)


def test_torch_backend_uses_an_index_that_ends_in_its_name(project, team):
    project.publish("torch==2.0", {"torch.py": ""})
    wheel = team.add(build_wheel("torch==2.0+cpu", {"torch.py": ""}, project.scratch)).path.name
    team.pages["/whl/cpu/torch/"] = ("text/html", f'<a href="/files/{wheel}">x</a>'.encode())
    text = manifest("torch") + '[tool.uv]\ntorch-backend = "cpu"\n'
    run = project.write({"pyproject.toml": text, "app.py": "from torch import gone"}).check()
    assert run.findings[0]["version"] == "2.0"
    assert any("ends in /cpu" in notice for notice in run.json["summary"]["notices"])
    project.write({"pyproject.toml": text + uv_index(f"{team.origin}/whl/cpu", "explicit = true")})
    assert project.check().findings[0]["version"] == "2.0+cpu"


def test_a_pipfile_expands_variables_in_its_sources(checked, team):
    team.login = "robot:p@ss"
    url = team.url.replace("://", "://$who:${SECRET}@")
    sources = f'[[source]]\nurl = "{team.url}x"\n[[source]]\nname = "team"\nurl = "{url}"\n'
    files = {"Pipfile": sources + '[packages]\nkit = {version = "*", index = "team"}'}
    assert checked(files, env={"who": "robot", "SECRET": "p@ss"}) == ["0.5"]


def test_a_side_files_extra_index_serves_only_its_own_pins_and_their_dependencies(project, checked, team):
    team.add(build_wheel("addon==1.0", {"addon.py": ""}, project.scratch, requires=["part"]))
    team.add(build_wheel("part==1.0", {"part.py": ""}, project.scratch))
    files = {"requirements.txt": "kit", "requirements-x.txt": f"--extra-index-url {team.url}\naddon"}
    assert checked(files) == ["3.0"]
    assert not asked_for_kit(team)
    assert project.write({"app.py": "from part import gone"}).check().places == ["app.py:1 missing-import"]


def test_a_workspace_member_checked_alone_keeps_the_workspaces_sources_and_limits(project, checked, team):
    sources = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\nkit = { index = "team" }\n'
    team.add(build_wheel("kit==0.6", {"kit/__init__.py": ""}, project.scratch))
    files = {
        ".git/HEAD": "",
        "pyproject.toml": manifest() + sources + uv_index(team.url, "explicit = true"),
        "libs/a/pyproject.toml": manifest("kit<0.6", name="a"),
        "libs/b/pyproject.toml": manifest("kit", name="b") + "[tool.compatcheck]",
    }
    assert checked(files, at="libs/b/app.py") == ["0.5"]
    assert {finding["version"] for finding in project.check(cwd=project.root / "libs/b").findings} == {"0.5"}


def test_each_fork_of_a_lock_is_checked_with_its_own_extra(project, checked):
    project.publish("addon==1.0", {"addon.py": "from kit import only_in_1_0"}, requires=["kit<2"])
    lock = """
        version = 1
        conflicts = [[{ package = "app", extra = "old" }, { package = "app", group = "new" }]]
        [[package]]
        name = "app"
        source = { virtual = "." }
        dependencies = [
            { name = "kit", version = "1.0", marker = "extra == 'extra-3-app-old'" },
            { name = "kit", version = "2.0", marker = "extra != 'extra-3-app-old'" },
        ]
        optional-dependencies = { old = [{ name = "addon" }] }
    """
    for name, version in (("addon", "1.0"), ("kit", "1.0"), ("kit", "2.0"), ("kit", "3.0")):
        lock += f'\n        [[package]]\n        name = "{name}"\n        version = "{version}"'
    text = manifest("kit") + '[project.optional-dependencies]\nold = ["addon"]'
    assert checked({"pyproject.toml": text, "uv.lock": lock, "other.py": "import addon"}) == ["1.0", "2.0"]
    assert not [place for place in project.check().places if place.startswith("other.py")]


def test_the_installers_own_lock_comes_before_any_other(checked):
    entry = '[[{}]]\nname = "kit"\nversion = "{}"'.format
    files = {"pylock.dev.toml": entry("packages", "3.0"), "pylock.toml": entry("packages", "2.0")}
    assert checked(files) == ["2.0"]
    assert checked({"poetry.lock": entry("package", "1.0")}) == ["1.0"]


def test_pips_options_for_one_name(project, checked):
    project.publish("kit==4.0b1", {"kit/__init__.py": ""})
    assert checked({"requirements.txt": "--all-releases other,Kit\nkit"}) == ["4.0b1"]
    assert checked({"requirements.txt": "--all-releases :all:\n--only-final kit\nkit"}) == ["3.0"]


class TestUnavailable:
    def test_a_dead_extra_index_stops_only_an_open_requirement(self, project, checked, team):
        team.stop()
        project.publish("addon==1.0", {"addon.py": ""}, requires=["kit<2"])
        variables = {"PIP_EXTRA_INDEX_URL": team.url, "PIP_RETRIES": "0"}
        assert checked({"requirements.txt": "addon==1.0"}, env=variables) == ["1.5"]
        assert any(team.origin in notice for notice in project.check(env=variables).json["summary"]["notices"])
        assert project.write({"requirements.txt": "kit"}).check(env=variables).code == 2

    def test_a_dead_first_index_never_falls_through_to_the_main_one(self, project, checked, team):
        team.stop()
        project.write({"pyproject.toml": manifest("kit==1.0") + uv_index(team.url), "app.py": "import kit"})
        assert project.check(env={"PIP_RETRIES": "0"}).code == 2
        assert not asked_for_kit(project.index)

    def test_the_users_mirror_stands_in_for_a_locks_dead_one(self, checked, team):
        team.stop()
        lock = f'version = 1\n[[package]]\nname = "kit"\nversion = "1.5"\nsource = {{ registry = "{team.url}" }}'
        assert checked({"pyproject.toml": manifest("kit"), "uv.lock": lock}, env={"PIP_RETRIES": "0"}) == ["1.5"]

    def test_a_refused_side_library_is_a_finding_only_where_it_is_imported(self, project, checked, team):
        team.status = 401
        assert checked({"requirements.txt": "kit", "requirements-x.txt": f"-i {team.url}\naddon"}) == ["3.0"]
        assert project.write({"app.py": "import addon"}).check().places == ["requirements-x.txt:2 unresolved-pin"]

    def test_a_refused_floor_is_named_in_the_summary(self, project, checked):
        project.index.refused = "kit-1.0"
        assert checked({"requirements.txt": "kit>=1"}) == ["3.0"]
        assert any("kit 1.0 was not checked" in notice for notice in project.check().json["summary"]["notices"])

    def test_a_refused_newest_release_leaves_the_locked_one_and_the_floor(self, project, checked):
        project.index.refused = "kit-3.0"
        assert checked({"requirements.txt": "kit>=1", "constraints.txt": "kit==2.0"}) == ["2.0"]
        assert "range-gap" in {finding["rule"] for finding in project.check().findings}
