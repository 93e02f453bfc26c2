import codecs

import pytest

import compatcheck
from compatcheck.settings.loading import load, load_settings
from compatcheck.support.errors import CompatcheckError
from tests.support.magic import MISSING, publish_kit, with_dead_guard

TOML = 'with = ["kit==1.0"]\nper-file-ignores = { "old/" = ["missing-import"] }\n'
CFG = "[compatcheck]\nwith =\n    kit==1.0\nper-file-ignores =\n    old/ = missing-import, dead-guard\n"


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("compatcheck.toml", TOML, 1),
        ("pyproject.toml", f"[tool.other]\nwith = 1\n[tool.compatcheck]\n{TOML}", 4),
        ("setup.cfg", f"[DEFAULT]\nalien = 1\n{CFG}", 5),
    ],
)
def test_each_file_holds_settings(project, name, content, line):
    run = publish_kit(project).write({name: content, "app.py": MISSING, "old/app.py": MISSING}).check()
    assert run.places == ["app.py:1 missing-import"]
    assert run.findings[0]["declared_at"] == {"path": name, "line": line}


@pytest.mark.parametrize(("name", "text"), [("compatcheck.toml", TOML), ("setup.cfg", CFG)])
@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: codecs.BOM_UTF8 + text.encode(), id="byte order mark"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-16"), id="UTF-16 with CRLF"),
        pytest.param(lambda text: f"{text}# café\n".encode("latin-1"), id="Latin-1 comment"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, name, text, save):
    (tmp_path / name).write_text(text)
    clean = load_settings(tmp_path, {})
    (tmp_path / name).write_bytes(save(text))
    assert load_settings(tmp_path, {}) == clean
    assert clean.with_pins


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("compatcheck.toml", "\nselcet = []\n", "compatcheck.toml:2: unknown setting `selcet`; did you mean `select`?"),
        (
            "setup.cfg",
            "[compatcheck]\nfail_on = error\n",
            "setup.cfg:2: unknown setting `fail_on`; did you mean `fail-on`?",
        ),
        (
            "compatcheck.toml",
            'fail-on = "eror"\n',
            "compatcheck.toml:1: `fail-on`: unknown value `eror`; did you mean `error`?",
        ),
        ("compatcheck.toml", "python-version = 3.10\n", "`python-version`: expected a string, in quotes"),
        ("compatcheck.toml", 'python-version = "2.7"\n', "expected a version from 3.8 on"),
        ("compatcheck.toml", 'offline = "no"\n', "`offline`: expected true or false"),
        ("compatcheck.toml", 'with = ["kit=1"]\n', "`kit=1` is not a requirement"),
        ("compatcheck.toml", 'requirements = ["gone.txt"]\n', "gone.txt does not exist"),
        ("compatcheck.toml", 'exclude-newer = "soon"\n', "expected a date"),
        ("compatcheck.toml", 'import-names = ["yaml"]\n', "expected a table"),
        ("compatcheck.toml", "write-baseline = true\n", "can only be given on the command line"),
        ("pyproject.toml", "[tool.compatcheck]\nselect = [\n", "not valid TOML"),
        ("setup.cfg", "[compatcheck]\nstrict\n", "setup.cfg:2: expected a [section] or `key = value`"),
    ],
)
def test_a_bad_setting_is_refused_with_its_place(tmp_path, name, content, said):
    (tmp_path / name).write_text(content)
    with pytest.raises(CompatcheckError) as refusal:
        load_settings(tmp_path, {})
    assert said in str(refusal.value)


def test_a_misspelt_rule_is_refused_even_after_a_cached_run(project):
    assert with_dead_guard(project).check().code == 1
    run = project.write({"compatcheck.toml": 'ignore = [\n  "bad-call",\n  "dead-gaurd",\n]\n'}).check()
    assert (run.code, run.stdout) == (2, "")
    assert "compatcheck.toml:3: unknown rule `dead-gaurd`; did you mean `dead-guard`?" in run.stderr


def test_a_broken_manifest_without_our_settings_is_not_a_settings_error(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project\ndependencies = ["compatcheck"]\n')
    assert load_settings(tmp_path, {}).settings_files == ()


def test_options_add_to_lists_and_override_the_rest(tmp_path):
    (tmp_path / "compatcheck.toml").write_text(
        'with = ["Kit==1", "other==1"]\nunchecked = ["a"]\nselect = ["x"]\nignore = ["y", "z"]\nstrict = true\n'
    )
    settings, preferences = load(tmp_path, {"with": ["kit==2"], "unchecked": ["b,c"], "select": ["y"], "strict": False})
    assert [pin for pin, _ in settings.with_pins] == ["other==1", "kit==2"]
    assert (settings.unchecked, settings.select, settings.ignore) == (("a", "b", "c"), ("y",), ("z",))
    assert not preferences.strict


def test_output_options_leave_the_cache_key_alone(tmp_path):
    assert load(tmp_path, {"format": "json", "all": True, "fix": True})[0] == load_settings(tmp_path, {})


@pytest.mark.parametrize("option", [{"fix": True}, {"strict": True}, {"output_file": "report.txt"}])
def test_the_python_api_refuses_an_option_that_it_would_not_obey(project, option):
    with pytest.raises(CompatcheckError, match=f"`{next(iter(option))}` works only on the command line"):
        compatcheck.check(project.root, no_index=True, cache_dir=project.cache, **option)


def test_a_dash_in_a_file_is_standard_output_too(project):
    run = with_dead_guard(project).write({"compatcheck.toml": 'output-file = "-"\n'}).check()
    assert (run.places, (project.root / "-").exists()) == (["app.py:4 dead-guard"], False)


def test_config_replaces_the_projects_file_and_anchors_its_own_paths(tmp_path):
    (tmp_path / "ci" / "wheels").mkdir(parents=True)
    (tmp_path / "compatcheck.toml").write_text("offline = true\n")
    (tmp_path / "ci" / "other.toml").write_text('find-links = "wheels"\n')
    settings = load_settings(tmp_path, {"config": "ci/other.toml"})
    assert (settings.offline, settings.find_links) == (False, (str(tmp_path / "ci" / "wheels"),))


def test_toml_dates_and_dotted_keys_need_no_quotes(tmp_path):
    (tmp_path / "compatcheck.toml").write_text('exclude-newer = 2026-01-31\n[import-names]\nbig.proto = "proto"\n')
    settings = load_settings(tmp_path, {})
    assert (settings.exclude_newer, settings.import_names) == ("2026-01-31T23:59:59+00:00", {"big.proto": "proto"})


def test_an_error_never_repeats_a_credential(project):
    for option, value in [
        ("--with", "kit @@ https://me:s3cret@example.test"),
        ("--index-url", "me:s3cret@example.test"),
    ]:
        run = project.check(option, value)
        assert run.code == 2
        assert option in run.stderr
        assert "s3cret" not in run.stderr
