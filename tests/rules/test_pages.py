"""The example on each rule's page is a scenario."""

import re

import pytest

from compatcheck.registry import load_rules

BLOCK = re.compile(r"^```\w+ (?:(\S+==\S+) )?(\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def numbered(path):
    """`a{1..3}.py` stands for three files."""
    span = re.search(r"\{(\d+)\.\.(\d+)\}", path)
    return [path.replace(span[0], str(n)) for n in range(int(span[1]), int(span[2]) + 1)] if span else [path]


@pytest.mark.parametrize("name", load_rules())
def test_the_example_fires_where_it_says(project, name):
    wheels = {}
    for pin, path, text in BLOCK.findall(load_rules()[name].page()):
        if pin:
            wheels.setdefault(pin, {})[path] = text
        else:
            project.write(dict.fromkeys(numbered(path), text))
    for pin, files in wheels.items():
        project.publish(pin, files)
    marked = sorted(place for places in project.marked.values() for place in places if place.endswith(f" {name}"))
    run = project.check()
    reported = run.findings + [note for note in run.notes if note["rule"] == name]
    assert marked
    assert sorted(f"{found['path']}:{found['line']} {found['rule']}" for found in reported) == marked
