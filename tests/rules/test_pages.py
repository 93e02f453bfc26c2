"""The example on each rule's page is a scenario."""

import re

import pytest

from compatcheck.registry import load_rules

CAPTION = r"^(?:Each of )?`(\S+)`(?: to `(\S+)`)?(?: in the wheel `(\S+)`)?:"
BLOCK = re.compile(rf"{CAPTION}\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


def numbered(first, last):
    """From `a1.py` to `a3.py` are three files."""
    start, end = (re.search(r"\d+", path)[0] for path in (first, last))
    return [first.replace(start, str(number)) for number in range(int(start), int(end) + 1)]


@pytest.mark.parametrize("name", load_rules())
def test_the_example_fires_where_it_says(project, name):
    wheels, page = {}, load_rules()[name].page()
    assert len(BLOCK.findall(page)) == page.count("```") // 2, "each block needs a caption that names its file"
    for path, last, pin, text in BLOCK.findall(page):
        if pin:
            wheels.setdefault(pin, {})[path] = text
        else:
            project.write(dict.fromkeys(numbered(path, last) if last else [path], text))
    for pin, files in wheels.items():
        project.publish(pin, files)
    marked = sorted(place for places in project.marked.values() for place in places if place.endswith(f" {name}"))
    if "`compatcheck upgrade` reports" in page:
        reported = project.run("upgrade").json["upgrades"][0]["findings"]
    else:
        run = project.check()
        reported = run.findings + [note for note in run.notes if note["rule"] == name]
    assert marked
    assert sorted(f"{found['path']}:{found['line']} {found['rule']}" for found in reported) == marked
