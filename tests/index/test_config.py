"""Which index is used. Nothing here is fetched."""

import pytest

from compatcheck.index.config import index_config
from compatcheck.pins.declarations import read_declarations
from compatcheck.settings.model import Settings
from compatcheck.support.errors import CompatcheckError
from tests.support.catalogs import LINUX
from tests.support.kit import OLD

ONE, TWO, THREE = (f"https://{name}.example.test/simple" for name in ("one", "two", "three"))


@pytest.fixture
def configure(project, isolated, monkeypatch):
    def create(variables=(), declared="", **given):
        """`declared` is the text of requirements.txt."""
        project.write({"requirements.txt": declared})
        settings = Settings(str(project.root), "", **given)
        with monkeypatch.context() as patch:
            for name, value in dict(variables).items():
                patch.setenv(name, value)
            return index_config(settings, read_declarations(settings, ["requirements.txt"], LINUX).scopes[0])

    return create


def test_the_command_line_beats_declarations_which_beat_variables(configure):
    variables, declared = {"PIP_INDEX_URL": THREE}, f"-i {TWO}"
    assert configure().index_url is None
    assert configure(variables).index_url == THREE
    assert configure(variables, declared).index_url == TWO
    assert configure(variables, declared, index_url=ONE).index_url == ONE


def test_extra_indexes_are_joined(configure):
    config = configure({"PIP_EXTRA_INDEX_URL": THREE}, f"--extra-index-url {TWO}", extra_index_urls=(ONE,))
    assert config.extra_index_urls == (ONE, TWO, THREE)


def test_an_index_on_the_command_line_overrules_no_index_elsewhere(configure):
    assert configure({"PIP_NO_INDEX": "1"}).no_index
    assert not configure({"PIP_NO_INDEX": "1"}, index_url=ONE).no_index


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pips_file(project, configure, encoding):
    text = f"[global]\nindex_url = {THREE}\ntimeout = 60\n"
    text += f"[install]\nindex-url = {ONE}\nextra-index-url =\n {TWO}\n {THREE}"
    (path := project.home / "pip.conf").write_text(text, encoding, newline="\r\n")
    config = configure({"PIP_CONFIG_FILE": str(path)})
    assert (config.index_url, config.extra_index_urls, config.timeout) == (ONE, (TWO, THREE), 60)


def test_a_broken_pip_file_is_named_and_not_quoted(project, configure):
    (path := project.home / "pip.conf").write_text("index-url = https://robot:s3cret@example.test\n")
    with pytest.raises(CompatcheckError, match=r"pip\.conf") as caught:
        configure({"PIP_CONFIG_FILE": str(path)})
    assert "s3cret" not in str(caught.value)


def test_uvs_file_with_a_login_by_the_indexs_name(project, configure):
    tables = [f'name = "my-corp"\nurl = "{ONE}"\ndefault = true', f'url = "{TWO}"', f'url = "{THREE}"\nexplicit = true']
    project.write({"uv.toml": 'find-links = ["vendor"]\n' + "".join(f"[[index]]\n{table}\n" for table in tables)})
    variables = {"UV_INDEX_MY_CORP_USERNAME": "robot", "UV_INDEX_MY_CORP_PASSWORD": "a/b"}
    config = configure(variables | {"UV_CONFIG_FILE": str(project.root / "uv.toml")})
    assert (config.index_url, config.extra_index_urls) == (ONE, (TWO,))
    assert config.find_links == (str(project.root / "vendor"),)
    assert "https://robot:a%2Fb@one.example.test/simple" in config.logins
    assert "robot" not in repr(config)


def test_a_pipfile_can_turn_off_the_certificate_check_for_its_source(project, isolated):
    project.write({"Pipfile": f'[[source]]\nurl = "{ONE}"\nverify_ssl = false\n[[source]]\nurl = "{TWO}"'})
    settings = Settings(str(project.root), "")
    scope = read_declarations(settings, ["Pipfile"], LINUX).scopes[0]
    assert index_config(settings, scope).trusted_hosts == ("one.example.test",)


def test_the_key_ignores_logins_and_follows_local_wheels(project, configure):
    assert configure(index_url=ONE).key == configure(index_url=ONE.replace("//", "//a:b@")).key
    assert configure(index_url=ONE).key != configure(index_url=TWO).key
    before = configure(find_links=(str(project.wheels),)).key
    project.publish("kit==1.0", OLD)
    assert configure(find_links=(str(project.wheels),)).key != before
