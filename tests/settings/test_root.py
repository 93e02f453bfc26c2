import pytest

from compatcheck.settings.loading import load_settings
from compatcheck.support.errors import CompatcheckError
from tests.support.magic import MISSING, publish_kit


def lay_out(top, names):
    for name in names.split():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()


@pytest.mark.parametrize(
    ("files", "folder", "paths", "root", "narrowed"),
    [
        pytest.param("a/x.py", "a", [], "a", (), id="a bare folder is its own root"),
        pytest.param("a/b/x.py", "a", ["b/x.py"], "a", ("b/x.py",), id="a path in a bare folder"),
        pytest.param("setup.py a/x.py", "a", [], ".", ("a",), id="a subfolder"),
        pytest.param(".git setup.py a/setup.py", "a", [], ".", ("a",), id="a nested project"),
        pytest.param(".git a/setup.py a/b/x.py", "a/b", [], "a", ("b",), id="one project in a repository"),
        pytest.param("compatcheck.toml a/compatcheck.toml", "a", [], ".", ("a",), id="the outermost settings"),
        pytest.param("compatcheck.toml a/.git", "a", [], "a", (), id="never past the repository"),
        pytest.param(".git setup.py a/compatcheck.toml", ".", ["a"], "a", (), id="a path with its own settings"),
        pytest.param("requirements.txt a/requirements.txt", ".", ["a"], ".", ("a",), id="a subtree inherits"),
        pytest.param("a/setup.py b/setup.py b/c/x.py", "a", ["../b/c"], "b", ("c",), id="another project"),
        pytest.param("setup.py a/x.py", "a", ["x.py", ".."], ".", (), id="the root among the paths"),
    ],
)
def test_the_root(tmp_path, files, folder, paths, root, narrowed):
    lay_out(tmp_path, files)
    settings = load_settings(tmp_path / folder, {}, paths)
    assert (settings.root, settings.paths) == (str(tmp_path / root), narrowed)


def test_a_stray_file_in_the_home_folder_claims_nothing(tmp_path, monkeypatch):
    lay_out(tmp_path, ".git requirements.txt a/x.py")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert load_settings(tmp_path / "a", {}).root == str(tmp_path / "a")


def test_paths_must_exist_and_share_a_project(tmp_path):
    lay_out(tmp_path, "a/setup.py b/setup.py")
    with pytest.raises(CompatcheckError, match="several projects"):
        load_settings(tmp_path, {}, ["a", "b"])
    with pytest.raises(CompatcheckError, match="gone does not exist"):
        load_settings(tmp_path, {}, ["gone"])


def test_patterns_are_relative_to_where_they_are_given(tmp_path):
    lay_out(tmp_path, "setup.py a/x.py")
    settings = load_settings(tmp_path / "a", {"exclude": ["*.py", "./b", "c/d/", "!c/d/e.py"]})
    assert settings.exclude == ("*.py", "/a/b", "/a/c/d/", "!/a/c/d/e.py")


def test_a_nested_project_inherits_the_roots_settings_and_adds_its_own(project):
    publish_kit(project).write(
        {
            "compatcheck.toml": 'with = ["kit==1.0"]\n',
            "app.py": MISSING,
            "sub/pyproject.toml": '[project]\nname = "sub"\n[tool.compatcheck]\nexclude = ["./old.py"]\n',
            "sub/new.py": MISSING,
            "sub/old.py": MISSING,
        }
    )
    inside = project.check(cwd=project.root / "sub")
    assert inside.places == ["new.py:1 missing-import"]
    assert inside.findings[0]["declared_at"] == {"path": "../compatcheck.toml", "line": 1}
    assert inside.json["summary"]["notices"] == []
    (notice,) = project.check().json["summary"]["notices"]
    assert "sub/pyproject.toml" in notice


@pytest.mark.parametrize(
    ("command", "name"),
    [(["check", "--write-baseline"], ".compatcheck-baseline.json"), (["snapshot"], ".compatcheck-snapshot.json")],
)
def test_a_nested_projects_committed_file_is_not_passed_over_in_silence(project, command, name):
    publish_kit(project).write(
        {"sub/pyproject.toml": '[project]\nname = "sub"\ndependencies = ["kit==1.0"]\n', "sub/app.py": MISSING}
    )
    assert project.check().json["summary"]["notices"] == []
    assert project.run(*command, cwd=project.root / "sub").code == 0
    assert project.check("sub").json["summary"]["notices"] == []
    (notice,) = project.check().json["summary"]["notices"]
    assert notice.startswith(f"sub/{name} was not used")
