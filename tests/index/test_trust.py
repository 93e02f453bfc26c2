"""Which servers a repository can make us ask, and what they and the output get to see."""

import pytest

from compatcheck.support.variables import restore_values
from tests.support.index import LoopbackIndex

APP = {"app.py": "from kit import launch\n"}
THE_BUG = ["app.py:1 missing-import"]
MANIFEST = '[project]\nname = "app"\nversion = "1"\ndependencies = ["kit==1.0"]\n'
SETUP = "import os, setuptools\nsetuptools.setup(install_requires=['kit==1.0'] + {})"
SECRET = "invented-secret-0123456789"


@pytest.fixture
def named(project):
    """A second index with the same wheel, which only the repository names."""
    with LoopbackIndex() as server:
        server.add(project.write(APP).publish("kit==1.0", {"kit.py": ""}))
        yield server


def all_that_is_kept(project, *runs):
    stored = b"".join(path.read_bytes() for path in project.cache.iterdir()).decode("latin-1")
    return stored + "".join(run.stdout + run.stderr for run in runs)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "--extra-index-url {url}\n-f {url}kit/\nkit==1.0"),
        ("requirements-dev.txt", "-i {url}\nkit==1.0"),
        ("pyproject.toml", MANIFEST + '[[tool.uv.index]]\nurl = "{url}"'),
        (
            "pyproject.toml",
            MANIFEST + '[tool.uv.sources]\nkit.index = "a"\n[[tool.uv.index]]\nname = "a"\nurl = "{url}"',
        ),
        ("pyproject.toml", MANIFEST + '[[tool.poetry.source]]\nname = "a"\nurl = "{url}"'),
        ("Pipfile", '[[source]]\nname = "a"\nurl = "{url}"\n[packages]\nkit = {{version = "==1.0", index = "a"}}'),
    ],
)
def test_untrusted_asks_only_the_users_index(project, named, path, text):
    run = project.write({path: text.format(url=named.url)}).check("--untrusted")
    assert (run.places, named.requests) == (THE_BUG, [])
    assert "left out the indexes that the repository names" in run.stdout


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "kit==1.0\n-r ../private/list.txt\n-e ../private\n${WORD}\n"},
        {"setup.py": SETUP.format("os.listdir('linked')")},
        {"setup.py": SETUP.format("open('linked/list.txt').read().split()")},
        {"requirements.txt": "kit==1.0\n", "compatcheck.toml": 'requirements = ["../private/list.txt"]'},
    ],
)
def test_untrusted_reads_no_variable_and_nothing_outside(project, named, files):
    outside = {"list.txt": SECRET, SECRET: "", "pyproject.toml": MANIFEST.replace("kit==1.0", SECRET)}
    project.write({f"../private/{name}": text for name, text in outside.items()}).write(files)
    (project.root / "linked").symlink_to("../private")
    assert SECRET in project.run("pins").stdout
    runs = [project.run(command, "--untrusted", env={"WORD": SECRET}) for command in ("pins", "check")]
    assert SECRET not in all_that_is_kept(project, *runs) + str(project.index.requests)
    assert THE_BUG[0] in runs[1].places
    assert "--untrusted left out" in runs[1].stdout


def test_untrusted_still_reads_the_users_own_files(project, named):
    project.publish("kit==2.0", {"kit.py": "launch = 1"})
    project.write({"requirements.txt": "kit\n", "../own.txt": "kit==1.0\n"})
    assert project.check("--untrusted", "--requirements", "../own.txt").places == THE_BUG
    assert project.check("--untrusted", env={"PIP_CONSTRAINT": str(project.scratch / "own.txt")}).places == THE_BUG


def test_a_bad_line_outside_the_root_is_never_quoted(project, named):
    run = project.write({"requirements.txt": "-r ../keys\n", "../keys": f"key = {SECRET}\n"}).check()
    assert run.places == ["../keys:1 unresolved-pin"]
    assert SECRET not in all_that_is_kept(project, run)


def test_a_source_file_that_links_outside_is_never_quoted(project, named):
    project.write({"requirements.txt": "kit==1.0\n", "../keys": f"key: = {SECRET}\n"})
    (project.root / "linked.py").symlink_to("../keys")
    run = project.check("--format", "text")
    assert "unreadable-file" in run.stdout
    assert SECRET not in all_that_is_kept(project, run)


def test_a_login_in_a_requirement_that_lacks_its_at_sign_is_never_shown(project, named):
    project.write({"requirements.txt": f"kit https://robot:{SECRET}@example.test/kit-1.0-py3-none-any.whl"})
    runs = [project.run(command) for command in ("check", "pins")]
    assert "an `@` is missing" in runs[0].said
    assert SECRET not in all_that_is_kept(project, *runs)


@pytest.mark.parametrize("option", ["--extra-index-url", "--index-url", "-f"])
@pytest.mark.parametrize("start", ["", "https:/", "https//", "htps://"])
def test_a_login_in_a_mistyped_url_is_never_shown(project, named, option, start):
    project.write({"requirements.txt": f"{option} {start}robot:{SECRET}@example.test/simple\nkit==1.0\n"})
    runs = [project.command(command, "--offline", "--cache-dir", project.cache) for command in ("check", "pins")]
    runs.append(project.check("-v") if start != "htps://" else runs[0])
    assert SECRET not in all_that_is_kept(project, *runs)


def test_a_variable_in_a_path_is_sent_and_never_shown(project, named):
    wheel = next(project.wheels.iterdir())
    named.pages[f"/{SECRET}/simple/kit/"] = ("text/html", f'<a href="../../{wheel.name}">kit</a>'.encode())
    project.index.files.clear()
    project.write({"requirements.txt": f"--extra-index-url {named.origin}/${{TOKEN}}/simple\nkit==1.0\n"})
    runs = [project.check("-v", env={"TOKEN": SECRET})]
    assert (runs[0].places, f"/{SECRET}/{wheel.name}" in named.requests) == (THE_BUG, True)
    named.status = 401
    runs.append(project.check("--refresh", env={"TOKEN": SECRET}))
    assert "${TOKEN." in runs[1].stderr
    assert SECRET not in all_that_is_kept(project, *runs)


def test_a_placeholder_cannot_be_forged(monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    assert SECRET not in restore_values("https://example.test/${TOKEN.0123456789ab}/${TOKEN}/")


def test_netrcs_default_login_goes_only_to_the_users_index(project, named):
    project.write({"../home/.netrc": "default login me password word\n"})
    project.write({"requirements.txt": f"--extra-index-url {named.url}\nkit==1.0\n"})
    project.write({"compatcheck.toml": f'find-links = ["{named.url}kit/"]'})
    (project.home / ".netrc").chmod(0o600)
    assert project.check().places == THE_BUG
    assert (project.index.logins_seen, named.logins_seen) == ({"me:word"}, set())


def test_stored_logins_go_to_their_own_index(project, named):
    project.index.login, named.login = "uv:one", "poetry:two"
    entry = '[[credential]]\nservice = "{}"\nusername = "uv"\npassword = "{}"\n'
    stores = {
        ".local/share/uv/credentials/credentials.toml": entry.format(project.index.origin, "one")
        + entry.format(f"{project.index.origin}/sim", "wrong"),
        ".config/pypoetry/auth.toml": '[http-basic.corp]\nusername = "poetry"\npassword = "two"\n',
    }
    project.write({f"../home/{path}": text for path, text in stores.items()})
    assert project.write({"pyproject.toml": MANIFEST}).check().places == THE_BUG
    source = f'[[tool.poetry.source]]\nname = "corp"\nurl = "{named.url}"\n'
    source += '[tool.poetry.dependencies]\nkit = {source = "corp"}'
    assert project.write({"pyproject.toml": MANIFEST + source}).check().places == THE_BUG
    assert (project.index.logins_seen, named.logins_seen) == ({"uv:one"}, {"poetry:two"})


def test_untrusted_fetches_no_url_but_the_users(project, named):
    url = f"{named.origin}/files/kit-1.0-py3-none-any.whl"
    for path, text in {"requirements.txt": f"kit @ {url}", "compatcheck.toml": f'with = ["kit @ {url}"]'}.items():
        run = project.write({path: text}).check("--untrusted")
        assert f"{path}:1 declares kit, but --untrusted doesn't follow its URL" == run.unverified["kit.launch"]
    assert named.requests == []
    assert project.check("--untrusted", "--with", f"kit @ {url}").places == THE_BUG
