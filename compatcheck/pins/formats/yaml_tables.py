"""YAML as the same nodes that TOML gives. Every scalar stays text, so that `3.10` is not read as 3.1."""

import functools
from typing import Any

import yaml

from compatcheck.pins.documents import Document, Position, UnreadableFileError
from compatcheck.pins.formats.toml import Keys, Node

_DEEPEST = 100
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _YamlPositions:
    def __init__(self, document: Document, lines: dict[Keys, int]) -> None:
        self._document, self._lines = document, lines

    def site(self, keys: Keys) -> Position:
        while keys and keys not in self._lines:
            keys = keys[:-1]
        return self._document.site(self._lines.get(keys, 1))


def parse_yaml(document: Document) -> Node:
    try:
        value, lines = _load(document.text.encode(errors="replace").decode())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or getattr(error, "reason", "")
        line = min(mark.line + 1, len(document.lines)) if mark else 1
        raise UnreadableFileError(f"it is not valid YAML: {reason}", line) from error
    return Node(value, (), _YamlPositions(document, lines))


@functools.lru_cache(maxsize=8)
def _load(text: str) -> tuple[object, dict[Keys, int]]:
    """The first document, and the line of each value. It is built from events, as libyaml's own builder recurses."""
    top: list[Any] = []
    open_values: list[tuple[Any, Keys]] = [(top, ())]
    anchors: dict[str, object] = {}
    lines: dict[Keys, int] = {}
    key: str | None = None  # in a mapping, between a key and its value
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            open_values.pop()
            key = None
        elif isinstance(event, yaml.NodeEvent):
            value, (parent, keys) = _value(event, anchors), open_values[-1]
            if isinstance(parent, list):
                keys = (*keys, len(parent)) if parent is not top else ()
                parent.append(value)
            elif key is None:
                key = value if isinstance(value, str) else ""
            else:
                parent[key], keys, key = value, (*keys, key), None
            lines.setdefault(keys, event.start_mark.line + 1 if event.start_mark else 1)
            if isinstance(event, yaml.CollectionStartEvent):
                open_values.append((value, keys))
                key = None
            if len(open_values) > _DEEPEST:
                raise UnreadableFileError("it is nested too deeply")
    return next(iter(top), None), lines


def _value(event: yaml.NodeEvent, anchors: dict[str, object]) -> object:
    if isinstance(event, yaml.AliasEvent):
        return anchors.get(event.anchor or "")
    value: object = [] if isinstance(event, yaml.SequenceStartEvent) else {}
    value = event.value if isinstance(event, yaml.ScalarEvent) else value
    anchors[event.anchor or ""] = value
    return value
