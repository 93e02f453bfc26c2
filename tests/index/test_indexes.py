"""Indexes that are awkward, down or slow: the right answer or a clear refusal."""

import time

import pytest

from compatcheck.index.generation import page_generation
from compatcheck.support.errors import CompatcheckError
from tests.support.index import JSON_PAGE, LoopbackIndex
from tests.support.kit import APP, NEW, OLD, THE_BUG, assert_refused, bulky


def versions(listing):
    return [release.version for release in listing.releases]


def test_a_warm_run_makes_no_request_and_says_the_same(project, index):
    project.write(APP).publish("kit==1.0", bulky(OLD))
    cold = project.check()
    index.requests.clear()
    assert cold.places == THE_BUG
    assert project.check().stdout == project.check("--offline").stdout == cold.stdout
    assert index.requests == []


def test_offline_without_the_data_names_the_library_and_the_way_out(project, index):
    project.write(APP).publish("kit==1.0", OLD)
    assert_refused(project.check("--offline"), "kit", "compatcheck snapshot")
    assert index.requests == []


@pytest.mark.parametrize("status", [401, 403, 503])
def test_a_refusal_is_exit_2_and_is_not_remembered(project, index, status):
    project.write(APP).publish("kit==1.0", OLD)
    index.status = status
    assert_refused(project.check(env={"PIP_RETRIES": "0"}), str(status), index.origin)
    index.status = None
    assert project.check().places == THE_BUG


def test_a_new_release_is_seen_when_it_is_pinned_or_on_refresh(project):
    project.write(APP | {"requirements.txt": "kit\n"}).publish("kit==1.0", OLD)
    assert project.check().places == THE_BUG
    project.publish("kit==2.0", NEW)
    assert project.check().places == THE_BUG
    assert project.check("--refresh").places == []
    project.write({"requirements.txt": "kit==3.0\n"})
    assert project.check().places == ["requirements.txt:1 unresolved-pin"]
    project.publish("kit==3.0", OLD)
    assert project.check().places == THE_BUG


def test_an_older_page_is_used_with_a_notice_when_the_index_is_down(project, index):
    project.write(APP).publish("kit==1.0", OLD)
    project.check()
    index.stop()
    run = project.check("--refresh", env={"PIP_RETRIES": "0"})
    assert run.places == THE_BUG
    assert "out of reach" in run.stdout + run.stderr


def test_exclude_newer_hides_later_releases(project):
    project.write(APP | {"requirements.txt": "kit\n"})
    project.publish("kit==1.0", OLD, uploaded="2026-01-01T00:00:00Z")
    project.publish("kit==2.0", NEW, uploaded="2026-06-01T00:00:00.123456Z")
    assert project.check().places == []
    assert project.check("--exclude-newer", "2026-03-01").places == THE_BUG


def test_find_links_needs_no_index_and_sees_a_rebuilt_wheel(project, index):
    project.write(APP).publish("kit==1.0", OLD)
    assert project.check("--no-index", "--find-links", project.wheels).places == THE_BUG
    project.publish("kit==1.0", NEW)
    assert project.check("--no-index", "--find-links", project.wheels).places == []
    assert index.requests == []


@pytest.mark.parametrize("html_only", [False, True])
def test_both_page_formats_say_the_same(project, index, new_catalog, html_only):
    index.html_only = html_only
    project.publish("kit==1.0", OLD, uploaded="2026-01-01T00:00:00Z")
    project.publish("kit==1.1+cpu", OLD, yanked=True, uploaded="2026-01-02T00:00:00Z")
    project.publish("kit==1.2", OLD, requires_python=">=3.13", uploaded="2026-01-03T00:00:00Z")
    project.publish("kit==1.3", OLD, uploaded="2026-09-01T00:00:00Z")
    releases = new_catalog(exclude_newer="2026-03-01T00:00:00+00:00").releases("kit").releases
    assert [(each.version, each.yanked, each.has_metadata_file) for each in releases] == [
        ("1.0", False, True),
        ("1.1+cpu", True, True),
    ]
    assert releases[0].sha256 == index.files[releases[0].filename].sha256


def test_exclude_newer_says_so_where_an_index_has_no_upload_times(project, new_catalog):
    project.publish("kit==1.0", OLD)
    catalog = new_catalog(exclude_newer="2020-01-01T00:00:00+00:00")
    assert versions(catalog.releases("kit")) == ["1.0"]
    assert "no upload times" in catalog.notices[0]


def test_a_page_goes_stale_after_a_day(project, new_catalog, monkeypatch):
    project.publish("kit==1.0", OLD)
    first = new_catalog()
    first.releases("kit")
    project.publish("kit==2.0", OLD)
    assert versions(new_catalog().releases("kit")) == ["1.0"]
    monkeypatch.setattr(time, "time", lambda: first.valid_until + 1)
    assert versions(new_catalog().releases("kit")) == ["1.0", "2.0"]


def test_the_generation_changes_only_with_a_page(project, new_catalog):
    def refreshed():
        catalog = new_catalog(refresh=True)
        catalog.releases("kit")
        return page_generation(catalog._store)

    project.publish("kit==1.0", OLD)
    first = refreshed()
    assert refreshed() == first
    project.publish("kit==2.0", OLD)
    assert refreshed() != first


def test_an_older_page_does_not_prove_that_a_version_is_missing(project, index, new_catalog):
    project.publish("kit==1.0", OLD)
    new_catalog().releases("kit", wanted="==2.0")
    index.status = 503
    assert versions(new_catalog(offline=True).releases("kit", wanted="==2.0")) == ["1.0"]
    with pytest.raises(CompatcheckError, match=r"offline.*kit==3\.0"):
        new_catalog(offline=True).releases("kit", wanted="==3.0")
    with pytest.raises(CompatcheckError, match="503"):
        new_catalog(retries=0).releases("kit", wanted="==3.0")


def test_indexes_are_pooled_unless_a_pin_names_one(project, new_catalog):
    project.publish("kit==1.0", OLD)
    with LoopbackIndex() as other:
        other.add(project.publish("kit==2.0", OLD))
        del project.index.files["kit-2.0-py3-none-any.whl"]
        catalog = new_catalog(extra_index_urls=(other.url,))
        assert versions(catalog.releases("kit")) == ["1.0", "2.0"]
        assert versions(catalog.releases("kit", index=other.url)) == ["2.0"]


def test_an_extra_index_that_refuses_is_an_error_unless_it_only_hides_unknown_names(project, new_catalog):
    project.publish("kit==1.0", OLD)
    with LoopbackIndex(status=403) as bucket:
        with pytest.raises(CompatcheckError, match="403"):
            new_catalog(extra_index_urls=(bucket.url,)).releases("kit")
        bucket.status, bucket.hiccups, bucket.pages = None, [403], {"/simple/": ("text/html", b"")}
        assert versions(new_catalog(extra_index_urls=(bucket.url,)).releases("kit")) == ["1.0"]


def test_a_remote_find_links_page_is_fetched_once_for_all_names(project, index, new_catalog):
    names = [project.publish(pin, OLD).name for pin in ("kit==1.0", "kit-gpu==2.0")]
    index.pages["/nightly.html"] = ("text/html", "".join(f'<a href="files/{name}">x</a>' for name in names).encode())
    catalog = new_catalog(no_index=True, find_links=(f"{index.origin}/nightly.html",))
    assert [versions(catalog.releases(name)) for name in ("kit", "kit-gpu")] == [["1.0"], ["2.0"]]
    assert index.requests == ["/nightly.html"]


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        pytest.param(JSON_PAGE, b'{"files": [', id="cut short"),
        pytest.param(JSON_PAGE, b'{"files": [7]}', id="wrong shape"),
        pytest.param(JSON_PAGE, b"[" * 100_000, id="deep"),
        pytest.param(JSON_PAGE, b'{"meta": {"api-version": "2.0"}, "files": []}', id="a later format"),
        pytest.param("text/html", b'<form><input name="p" type="password"></form>', id="a login form"),
        pytest.param("image/png", b"\x89PNG", id="not a page"),
    ],
)
def test_a_bad_page_is_not_an_unknown_name(index, new_catalog, content_type, body):
    index.pages["/simple/kit/"] = (content_type, body)
    with pytest.raises(CompatcheckError, match="is not an index page"):
        new_catalog().releases("kit")


def test_a_remote_page_cannot_lead_to_a_local_file(project, index, new_catalog):
    wheel = project.publish("kit==1.0", OLD)
    index.pages["/simple/kit/"] = ("text/html", f'<a href="{wheel.as_uri()}">{wheel.name}</a>'.encode())
    assert new_catalog().releases("kit").releases == ()


def test_passing_faults_are_retried(project, index, new_catalog):
    project.publish("kit==1.0", OLD)
    index.hiccups, index.retry_after = [429, 502], "0"
    assert versions(new_catalog(retries=2).releases("kit")) == ["1.0"]


def test_a_long_retry_after_is_reported_and_not_waited_for(index, new_catalog):
    index.status, index.retry_after = 429, "3600"
    with pytest.raises(CompatcheckError, match=r"429.*retry after 3600 s"):
        new_catalog().releases("kit")
    assert len(index.requests) == 1


@pytest.mark.parametrize("habit", ["stall", "trickle"])
def test_a_server_that_stalls_or_trickles_is_given_up_on(project, index, new_catalog, habit):
    project.publish("kit==1.0", bulky(OLD))
    (release,) = new_catalog().releases("kit").releases
    setattr(index, habit, True)
    with pytest.raises(CompatcheckError, match="timed out"):
        new_catalog(timeout=0.2).top_levels(release)
    setattr(index, habit, False)
    assert new_catalog().top_levels(release) == ("kit",)
