"""The table of a file's values. Whatever can be simplified without the other files is, so most values are unknown."""

from collections.abc import Iterable, Mapping

from compatcheck.model.queries import Step
from compatcheck.source.objects.model import ANY_MEMBER, NOTHING, UNKNOWN, ValueKind, ValueNode

MOST_CHOICES = 8


class ValueTable:
    def __init__(self) -> None:
        self.nodes = [ValueNode(ValueKind.UNKNOWN), ValueNode(ValueKind.ANY_OF)]
        self._numbers = {node: number for number, node in enumerate(self.nodes)}

    def add(self, kind: ValueKind, text: str = "", *parts: int) -> int:
        node = ValueNode(kind, text, parts)
        number = self._numbers.setdefault(node, len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(node)
        return number

    def any_of(self, values: Iterable[int]) -> int:
        parts = list(dict.fromkeys(value for value in values if value != NOTHING))
        if len(parts) > MOST_CHOICES:
            parts[MOST_CHOICES:] = [UNKNOWN]
        return parts[0] if len(parts) == 1 else self.add(ValueKind.ANY_OF, "", *parts)

    def step(self, value: int, *steps: str) -> int:
        for step in steps:
            if value <= NOTHING:
                return UNKNOWN
            node = self.nodes[value]
            if node.kind is ValueKind.TABLE and ANY_MEMBER not in node.text.split(" "):
                value = table_entry(node, step)
            else:
                value = self.add(ValueKind.STEP, step, value)
        return value

    def table(self, entries: Mapping[str, int]) -> int:
        known = {step: value for step, value in entries.items() if value > NOTHING}
        return self.add(ValueKind.TABLE, " ".join(known), *known.values()) if known else UNKNOWN

    def declared(self, annotation: int, assigned: int) -> int:
        if annotation <= NOTHING or assigned <= NOTHING:
            return assigned if annotation <= NOTHING else annotation
        return self.add(ValueKind.DECLARED, "", annotation, assigned)

    def lost(self, value: int, cause: str) -> int:
        if value <= NOTHING or self.nodes[value].kind is ValueKind.LOST:
            return UNKNOWN if value == NOTHING else value
        return self.add(ValueKind.LOST, cause, value)


def table_entry(table: ValueNode, step: str) -> int:
    """An item at a position is like any other item, unless the table is a tuple's."""
    entries = dict(zip(table.text.split(" "), table.parts, strict=True))
    if step[0] == "[" and step not in entries and step != Step.ITEM and Step.ITERATE in entries:
        return (
            entries[Step.ITERATE] if entries.get(Step.ITEM, entries[Step.ITERATE]) == entries[Step.ITERATE] else UNKNOWN
        )
    return entries.get(step, UNKNOWN)
