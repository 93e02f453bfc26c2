"""What a fresh install would get."""

import hashlib

import pytest
from packaging.requirements import Requirement

from compatcheck.pins.model import EffectiveRequirement, Pin, PinKind
from compatcheck.resolver import solver
from compatcheck.resolver.choices import candidates
from compatcheck.resolver.install import install
from compatcheck.resolver.model import Install
from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError


def requirement(text, kind=PinKind.REQUIRED, **details):
    parsed = Requirement(text)
    pin = Pin(parsed.name, str(parsed.specifier), kind, "requirements.txt", 1, url=parsed.url, **details)
    return EffectiveRequirement(pin.name, pin.specifier, pin, kind == PinKind.REQUIRED, extras=tuple(parsed.extras))


@pytest.fixture
def publish(project):
    def each(*lines, **details):
        """A line is `pin` or `pin: requirement | requirement`. One that ends in .tar.gz is an sdist's name."""
        for line in lines:
            pin, _, requires = line.partition(": ")
            if pin.endswith(".tar.gz"):
                (project.wheels / pin).write_bytes(pin.encode())
                project.index.add(project.wheels / pin)
            else:
                project.publish(pin, {"m.py": ""}, requires=requires.split(" | ") if requires else (), **details)

    return each


@pytest.fixture
def resolve(new_catalog):
    def run(*requirements, limits=(), skip=(), **options):
        requirements = [requirement(each) if isinstance(each, str) else each for each in requirements]
        return install(
            requirements, [requirement(text, PinKind.CONSTRAINT) for text in limits], new_catalog(**options), skip=skip
        )

    return run


def pins(installed):
    return " ".join(f"{name}=={release.version}" for name, release in installed.releases.items())


@pytest.mark.parametrize(
    ("published", "requirements", "expected"),
    [
        pytest.param(["a==1", "a==2", "a==3rc1"], ["a"], "a==2", id="the newest final"),
        pytest.param(["a==1", "a==3rc1"], ["a>=2"], "a==3rc1", id="a pre-release where there is nothing else"),
        pytest.param(["a==1", "a==3rc1"], ["a>=1.dev0"], "a==3rc1", id="a pre-release where one is named"),
        pytest.param(["a==1", "a==1+cpu"], ["a==1.0"], "a==1+cpu", id="a local version matches"),
        pytest.param(["a==1: b<2", "b==1", "b==2"], ["a"], "a==1 b==1", id="a dependency's cap"),
        pytest.param(["a==1: b<2", "b==1", "b==2"], ["a", "b"], "a==1 b==1", id="a cap on a declared range"),
        pytest.param(["a==1: b<2", "b==1", "b==2"], ["a==1", "b==2"], "a==1 b==2", id="pins that conflict are kept"),
        pytest.param(["a==1: b", "a==2: b>1", "b==1", "b==2"], ["a", "b==1"], "a==1 b==1", id="backtracking"),
        pytest.param(
            ["a==1: b | c", "b==1", "b==2", "c==1: d", "d==1: b<2"], ["a"], "a==1 b==1 c==1 d==1", id="a late cap"
        ),
        pytest.param(["a==1", "a==2: gone"], ["a"], "a==2", id="a missing name is no reason to backtrack"),
        pytest.param(["a==1", "a==2: b>5", "b==1"], ["a"], "a==2", id="nor is a missing version"),
        pytest.param(["a==1", "a==2: b", "b==1", "b-2.tar.gz"], ["a"], "a==2", id="nor an sdist"),
        pytest.param(
            ["a==1: c<2", "b==1: c>=2", "c==1", "c==2: d", "d==1"], ["a", "b"], "a==1 b==1", id="uncertain is left out"
        ),
        pytest.param(
            ["a==1: c<2", "b==1: c>=2", "c==1", "c==2", "x==1: y<2", "y==1", "y==2"],
            ["a", "b", "x", "y"],
            "a==1 b==1 x==1 y==1",
            id="a conflict doesn't spoil the rest",
        ),
        pytest.param(["a==1: b<2", "b==2", "b==3"], ["a==1", "b>=2"], "a==1 b==3", id="a range in conflict"),
        pytest.param(["a==1: b; os_name == 'nt' | c; extra == 'x'", "b==1", "c==1"], ["a"], "a==1", id="markers"),
        pytest.param(
            ["a==1: a[y]; extra == 'my-x' | c; extra == 'y'", "c==1"], ["a[My_X]"], "a==1 c==1", id="nested extras"
        ),
        pytest.param(
            ["a==1: b; extra == 'x'", "a==2: b>1; extra == 'x'", "b==1", "b==2"],
            ["a[x]", "b==1"],
            "a==1 b==1",
            id="backtracking through an extra",
        ),
        pytest.param(["a==1: b", "b==1: a"], ["a"], "a==1 b==1", id="a cycle"),
        pytest.param(["a==1: b>=1.0.* | ???", "b==1"], ["a"], "a==1 b==1", id="old and broken metadata"),
        pytest.param(["a==1: b @ git+https://example.test/b", "b==1"], ["a"], "a==1", id="a URL is not followed"),
    ],
)
def test_versions(publish, resolve, published, requirements, expected):
    publish(*published)
    assert pins(resolve(*requirements)) == expected


def test_limits_decide_versions_and_add_nothing(publish, resolve):
    publish("a==1: b | c>=2", "b==1", "b==2", "c==1", "c==2", "d==1")
    assert pins(resolve("a", limits=["b<2", "c==1", "d==1"])) == "a==1 b==1 c==1"


def test_an_extra_moves_a_main_version_only_when_it_must_and_a_side_file_never(publish, resolve):
    publish("a==1", "a==2", "tool==1", "tool==2: a<2")
    assert pins(resolve("a", requirement("tool", PinKind.EXTRA))) == "a==2 tool==1"
    assert pins(resolve("a", requirement("tool==2", PinKind.EXTRA))) == "a==1 tool==2"
    assert pins(resolve("a", requirement("tool==2", PinKind.FILE))) == "a==2 tool==2"


def test_skipped_names_are_never_asked_for(publish, resolve, index):
    publish("a==1: b", "b==1", "c==1")
    installed = resolve("a", "c", skip={"b", "c"})
    assert (pins(installed), installed.missing, installed.requires) == ("a==1", {}, {"a": {"b": ""}})
    assert not [path for path in index.requests if "/b" in path or "/c" in path]


def test_a_yanked_release_needs_an_exact_pin(publish, resolve):
    publish("a==1")
    publish("a==2", yanked=True)
    assert (pins(resolve("a")), pins(resolve("a==2"))) == ("a==1", "a==2")
    assert "yanked" in resolve("a>1").missing["a"].message


@pytest.mark.parametrize("on_page", [True, False])
def test_requires_python_counts_whether_or_not_the_page_has_it(project, publish, resolve, on_page):
    publish("a==1", requires_python=">=3.11.5")
    publish("a==2", requires_python=">=3.12")
    options = {} if on_page else {"no_index": True, "find_links": (str(project.wheels),)}
    assert pins(resolve("a", **options)) == "a==1"
    assert "requires Python >=3.12" in resolve("a==2", **options).missing["a"].message


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("nowhere==1", "name", "--extra-index-url"),
        ("a==1.5", "version", "nearest: 1, 2, 3"),
        ("a==2", "sdist", "--python PATH"),
        ("a==3", "wheel", "--python-version"),
        ("a @ git+https://robot:s3cret@example.test/a.git", "direct", "a git URL"),
        ("a @ https://example.test/a-1.tar.gz", "direct", "sdist"),
        ("a @ file:///nowhere/a-1-py3-none-any.whl", "wheel", "does not exist"),
    ],
)
def test_what_is_missing_and_what_would_help(publish, resolve, text, kind, words):
    publish("a==1", "a-2.tar.gz")
    publish("a==3", tag="cp38-cp38-manylinux1_x86_64")
    installed = resolve(text)
    (missing,) = installed.missing.values()
    assert (missing.kind, installed.releases) == (kind, {})
    assert words in missing.message + missing.help
    assert "s3cret" not in repr(installed)
    assert codec.loads(Install, codec.dumps(installed)) == installed


def test_direct_wheels(project, index, resolve):
    local, remote = (project.publish(pin, {"m.py": ""}) for pin in ("a==1+x", "b==2"))
    installed = resolve(f"a @ {local.as_uri()}", f"b @ {index.origin}/files/{remote.name}?token=s3cret")
    assert pins(installed) == "a==1+x b==2"
    assert "s3cret" not in repr(installed)
    assert not [path for path in index.requests if "simple" in path]


@pytest.mark.parametrize("on_page", [True, False])
def test_declared_hashes(project, index, publish, resolve, on_page):
    index.hashes = on_page
    publish("a==1")
    true = hashlib.sha256((project.wheels / "a-1-py3-none-any.whl").read_bytes()).hexdigest()
    assert pins(resolve(requirement("a==1", hashes=("0" * 64, true)))) == "a==1"
    with pytest.raises(CompatcheckError, match="not among the hashes declared for a"):
        resolve(requirement("a==1", hashes=("0" * 64,)))


def test_a_hash_of_the_releases_sdist_is_no_alarm(publish, resolve):
    publish("a==1", "a-1.tar.gz")
    assert pins(resolve(requirement("a==1", hashes=(hashlib.sha256(b"a-1.tar.gz").hexdigest(),)))) == "a==1"


def test_hashes_choose_between_local_versions(index, publish, resolve):
    publish("a==1", "a==1+cpu")
    assert pins(resolve(requirement("a==1", hashes=(index.files["a-1-py3-none-any.whl"].sha256,)))) == "a==1"


def test_backtracking_is_bounded(publish, resolve, index, monkeypatch):
    monkeypatch.setattr(solver, "MOST_RELEASES_TRIED", 3)
    publish("a==1", *(f"a=={version}: b>1" for version in range(2, 40)), "b==1", "b==2")
    assert pins(resolve("a", "b==1")) == "a==39 b==1"
    assert len(index.requests) < 20


def test_a_dependency_released_today_is_seen_on_yesterdays_page(publish, resolve):
    publish("a==1: b", "b==1")
    resolve("a==1")
    publish("a==2: b>=2", "b==2")
    assert pins(resolve("a==2")) == "a==2 b==2"


def test_candidates(publish, new_catalog):
    publish("a==1", "a==2.dev1", "a==2", "a-3.tar.gz", "a==5")
    publish("a==4", yanked=True)

    def versions(text, specifier):
        return [release.version for release in candidates(requirement(text), specifier, new_catalog())]

    assert versions("a", "") == ["1", "2", "3", "5"]
    assert versions("a", ">=2") == ["2", "3", "5"]
    assert versions("a==2.dev1", "") == ["1", "2.dev1", "2", "3", "5"]
    assert versions("a", "==4") == ["4"]
