"""Whether the object that gets an attribute may be the one that lacks it."""

import ast
from collections.abc import Sequence

from compatcheck.model.wheel import Wheel
from compatcheck.support.records import Record
from compatcheck.veto.files import bytes_of, file_of, last_name, tree_of
from compatcheck.veto.model import AbsentName, Relation
from compatcheck.veto.stores import Receiver, ReceiverKind


class ModuleOwner(Record, frozen=True):
    absent: AbsentName

    def may_be(self, receiver: Receiver, relation: Relation) -> bool:
        absent, last = self.absent, receiver.name.rpartition(".")[2]
        if receiver.kind is ReceiverKind.UNKNOWN:
            return last == absent.owner_name or (relation is Relation.OWN and last.endswith(("mod", "module")))
        if receiver.kind not in (ReceiverKind.MODULE, ReceiverKind.IMPORTED):
            return False
        if receiver.name in (absent.owner, absent.accessed_as, ""):
            return True
        # `from kit.compat import post` may well give `kit.post`.
        is_reexport = receiver.kind is ReceiverKind.IMPORTED and last == absent.owner_name
        return is_reexport and (receiver.name.startswith(f"{absent.top_level}.") or absent.owner == last)


class ClassOwner(Record, frozen=True):
    absent: AbsentName
    classes: frozenset[str]  # its own name, and those of its bases

    def may_be(self, receiver: Receiver, relation: Relation) -> bool:
        last = receiver.name.rpartition(".")[2]
        if relation is Relation.UNRELATED:
            is_namesake = last.replace("_", "").lower() in map(str.lower, self.classes)
            return receiver.kind in (ReceiverKind.UNKNOWN, ReceiverKind.IMPORTED) and is_namesake
        match receiver.kind:
            case ReceiverKind.SELF:
                return relation is Relation.OWN and last in self.classes and self.absent.may_be_on_instance
            case ReceiverKind.CLASS | ReceiverKind.IMPORTED if self.is_named_by(receiver, relation):
                return True
            case ReceiverKind.IMPORTED:
                is_class = last.lstrip("_")[:1].isupper() and not last.isupper()
                return not is_class and receiver.name.startswith(f"{self.absent.top_level}.")
        return receiver.kind is ReceiverKind.UNKNOWN

    def is_named_by(self, receiver: Receiver, relation: Relation) -> bool:
        if receiver.kind is ReceiverKind.CLASS:
            return relation is Relation.OWN and receiver.name in self.classes
        return receiver.kind is ReceiverKind.IMPORTED and receiver.name.rpartition(".")[2] in self.classes


Owner = ModuleOwner | ClassOwner


def is_module(dotted_name: str, wheels: Sequence[Wheel]) -> bool:
    stem = dotted_name.replace(".", "/")
    starts = (f"{stem}/", f"{stem}.")
    return bool(file_of(dotted_name, wheels)) or any(path.startswith(starts) for one in wheels for path in one.sizes)


def class_names(dotted_name: str, wheels: Sequence[Wheel]) -> frozenset[str]:
    """The name of a class, and those of its bases as far as its own file shows them."""
    module, _, name = dotted_name.rpartition(".")
    found = file_of(module, wheels)
    tree = tree_of(bytes_of(*found) or b"") if found else None
    bases: dict[str, list[str]] = {}
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.ClassDef):
            plain = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
            bases.setdefault(node.name, []).extend(filter(None, map(last_name, plain)))
    names, pending = set(), [name]
    while pending:
        names.add(name := pending.pop())
        pending += bases.pop(name, [])
    return frozenset(names)
