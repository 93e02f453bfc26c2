"""The subclasses of a class in its own library, any of which an annotated value may really be."""

import re
from collections import defaultdict

from compatcheck.evaluate import attributes, imports
from compatcheck.evaluate.objects import Class, Module
from compatcheck.evaluate.values import Unknown, Value, if_there
from compatcheck.surface.library import Library
from compatcheck.surface.sources import module_of

MOST_SUBCLASSES = 60

_CLASS = re.compile(r"class (\w+)(?:\[[^\n(]*\])?\(([^:]*)\):")
_RENAMED = re.compile(r" as (_*[A-Z]\w*)")

_Children = dict[str, list[tuple[str, str]]]  # by the name of a base: the module and the name of each subclass


def _index(library: Library, module: Module) -> _Children:
    children: _Children = defaultdict(list)
    for member, text in library.all_texts(module):
        originals = {
            found[1]: text[max(found.start() - 80, 0) : found.start()].split()[-1:] for found in _RENAMED.finditer(text)
        }
        for found in _CLASS.finditer(text):
            bases = re.findall(r"(\w+)\s*(?:,|$)", re.sub(r"\[[^:]*?\](?=\s*(?:,|$))", "", found[2]))
            for name in {*bases, *(original for base in bases for original in originals.get(base, ()))}:
                children[name].append((module_of(member), found[1]))
    return children


def subclasses_of(library: Library, cls: Class) -> list[Class | Unknown]:
    children = library.remember(("subclasses", cls.module.name.partition(".")[0]), lambda: _index(library, cls.module))
    found: list[Class | Unknown] = []
    pending, seen = [cls.name], set()
    while pending:
        for place in children.get(pending.pop(), ()):
            if place in seen:
                continue
            seen.add(place)
            if len(seen) > MOST_SUBCLASSES:
                return [Unknown(f"`{cls.name}` has too many subclasses to search")]
            candidate = _class_at(library, *place)
            order = attributes.order_of(library.machine, candidate)
            if type(candidate) is not Class:
                found.append(Unknown(f"the subclass `{place[1]}` could not be followed"))
            elif candidate is not cls and (cls in order or any(type(base) is Unknown for base in order)):
                found.append(candidate)
                pending.append(candidate.name)
    return found


def _class_at(library: Library, module_name: str, name: str) -> Value:
    machine = library.machine
    imports.import_quietly(machine, module_name)
    module = machine.modules.get(module_name)
    return machine.force(if_there(module.names.get(name))) if module else None
