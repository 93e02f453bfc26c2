"""The pip section of a conda environment. Conda's own packages aren't wheels, so they are left alone."""

import yaml

from compatcheck.pins.documents import UnreadableFileError
from compatcheck.pins.formats.requirements_file import RequirementsReader
from compatcheck.pins.parsed_file import FILE, ParsedFile


def read_conda_environment(parsed: ParsedFile, path: str) -> None:
    document = parsed.read(path)
    if "pip" not in document.text:
        return
    try:
        top = yaml.compose(document.text.encode(errors="replace").decode(), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or getattr(error, "reason", "it is nested too deeply")
        raise UnreadableFileError(f"it is not valid YAML: {reason}", mark.line + 1 if mark else 1) from error
    reader = RequirementsReader(parsed, FILE)
    for dependency in _items_under(top, "dependencies"):
        for item in _items_under(dependency, "pip"):
            site = document.site(document.line_at(item.start_mark.index))
            if isinstance(item, yaml.ScalarNode):
                reader.read_line(item.value.strip(), site, FILE)
            else:
                parsed.report(site, "a requirement must be a string", "put it in quotes")


def _items_under(node: yaml.Node | None, key: str) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    lists = (value for name, value in pairs if name.value == key and isinstance(value, yaml.SequenceNode))
    return list(dict.fromkeys(item for value in lists for item in value.value))
