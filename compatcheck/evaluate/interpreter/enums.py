"""The members of an enum, which libraries copy into their modules."""

from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Class, Descriptor, Function, Instance
from compatcheck.evaluate.domain.values import MORE, SCALARS, External, Value, maybe
from compatcheck.evaluate.interpreter import attributes


def members_of(machine: Machine, cls: Value) -> dict[Value, Instance] | None:
    """None unless it is a plain enum whose body shows all its members."""
    if type(cls) is not Class:
        return None
    order = attributes.order_of(machine, cls)
    if not any(type(base) is External and base.name.startswith("enum.") for base in order):
        return None
    if attributes.metaclasses_of(machine, cls) or MORE in cls.names or "_ignore_" in cls.names:
        return None
    rest = machine.unknown("it is part of an enum's member")
    return {
        name: Instance(order[-2], {"name": name, "value": value if type(value) in SCALARS else rest, MORE: rest})
        for name, value in cls.names.items()
        if isinstance(name, str)
        and not name.startswith("__")
        and not (name[0] == name[-1] == "_")
        and not isinstance(value, (Function, Descriptor))
    }


def iterated(members: dict[Value, Instance]) -> list[Value]:
    """Iteration leaves out aliases, and a flag's zero and combinations."""
    seen: list[Value] = []
    items = []
    for member in members.values():
        value = member.names["value"]
        is_sure = type(value) in SCALARS and value not in seen and "Flag" not in getattr(member.cls, "name", "Flag")
        items.append(member if is_sure else maybe(member))
        seen.append(value)
    return items
