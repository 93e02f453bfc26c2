"""The members of the project's classes and instances: their own, or those that they inherit from a library."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from compatcheck.model.queries import RESULT, Step
from compatcheck.source.objects.model import NOTHING
from compatcheck.source.project.hierarchy import Ancestor, OwnHierarchy
from compatcheck.source.project.linked_values import (
    UNFOLLOWED,
    ClassId,
    LibraryValue,
    LinkedValue,
    LostValue,
    OwnClass,
    OwnInstance,
    Values,
)

_OPEN_CLASS = "a class that may get members from elsewhere"


class MemberFinder:
    def __init__(self, classes: OwnHierarchy, evaluate: Callable[[str, int], Values]) -> None:
        self._classes, self._evaluate = classes, evaluate

    def member(self, owner: OwnClass | OwnInstance, name: str) -> Values:
        found = self.own_member(owner, name)
        return self.inherited(owner, name, f".{name}") if found is None else found

    def own_member(self, owner: OwnClass | OwnInstance, name: str) -> Values | None:
        """None if no class of the project has it."""
        classes = self._classes
        holders = classes.holders(owner.own, owner.is_exact).get(name)
        if not holders:
            return None
        is_plain, is_instance = classes.is_plain(owner.own, owner.is_exact), isinstance(owner, OwnInstance)
        values: list[LinkedValue] = []
        for holder in holders:
            facts = classes[holder]
            assigned = facts.members.get(name, NOTHING)
            if name in facts.variables and not is_plain and (not is_instance or assigned > NOTHING):
                return UNFOLLOWED  # a metaclass may have made a field of it
            if not is_instance and name not in facts.variables and name in facts.members:
                found = tuple(each for each in self._evaluate(holder.path, assigned) if not _is_library(each))
                values += found or UNFOLLOWED  # a property is not its value
                continue
            declared = self._evaluate(holder.path, facts.declared[name]) if facts.declared.get(name) else UNFOLLOWED
            if declared == UNFOLLOWED:
                found = self._evaluate(holder.path, assigned) + self._evaluate(
                    holder.path, facts.stored.get(name, NOTHING)
                )
                found = found if found or name not in facts.declared else UNFOLLOWED
            else:
                found = UNFOLLOWED if not is_plain and any(map(self._is_converter, declared)) else declared
            values += (
                _held(each, f"{facts.name}.{name}", name in facts.variables and (assigned != NOTHING or not is_plain))
                for each in found
            )
        if self._may_be_hidden(owner.own, holders, name):
            values.append(None)
        return tuple(values) or UNFOLLOWED

    def inherited(self, owner: OwnClass | OwnInstance, name: str, step: str) -> Values:
        """`step` is taken from each library class that the owner derives from. It needs the member `name`."""
        classes = self._classes
        family = classes.family(owner.own, owner.is_exact)
        is_template = not owner.is_exact and classes[owner.own].is_abstract and not classes.subclasses(owner.own)
        is_mixin = classes.library_origin(classes.order(owner.own)) is None
        between = (RESULT,) if isinstance(owner, OwnInstance) else ()
        is_open = is_template or is_mixin or any(classes.may_supply(each, name) for each in family)
        return self._from_libraries(family, family, (*between, step), is_open)

    def of_super(self, own: ClassId, name: str) -> Values:
        classes, values = self._classes, list[LinkedValue]()
        for each in (own, *classes.subclasses(own)):
            order = classes.order(each)
            following = order[order.index(own) + 1 :]
            holder = next((a for a in following if isinstance(a, ClassId) and name in classes[a].members), None)
            before = following[: following.index(holder)] if holder else following
            is_after_library = any(not isinstance(ancestor, ClassId) for ancestor in before)
            if holder and not is_after_library:
                values += self._evaluate(holder.path, classes[holder].members[name])
                continue
            if name == "__init__":  # every class has one
                before = before[: next((n for n, a in enumerate(before) if not isinstance(a, ClassId)), 0) + 1]
            is_open = any(self._may_generate(ancestor, name) for ancestor in before)
            is_open = is_open or (not classes.has_sure_order(each) if name == "__init__" else holder is not None)
            is_open = is_open or classes.library_origin(classes.order(own)) is None
            values += self._from_libraries(before, order, (Step.SUPER, f".{name}"), is_open)
        return tuple(values)

    def constructor(self, own: ClassId, call: str) -> Values:
        """The library's, if no class of the project has one."""
        order = self._classes.order(own)
        for ancestor in order:
            if not isinstance(ancestor, ClassId):
                return self._from_libraries([ancestor], order, (call,), not self._classes.has_sure_order(own))
            if self._may_generate(ancestor, "__init__") or not self._classes[ancestor].members.keys().isdisjoint(
                ("__init__", "__new__", "__init_subclass__")
            ):
                break
        return UNFOLLOWED

    def _is_converter(self, value: LinkedValue) -> bool:
        """By a hook such as `__get_validators__`, a class may have a model put anything in a field."""
        names = self._classes[value.own].members if isinstance(value, OwnInstance) else ()
        return any(name.startswith("__get_") and name != "__get__" for name in names)

    def _may_generate(self, ancestor: Ancestor, name: str) -> bool:
        if not isinstance(ancestor, ClassId):
            return self._classes.may_supply(ancestor, name)
        facts = self._classes[ancestor]
        return facts.is_rewritten or (facts.has_fields and name == "__init__")

    def _from_libraries(
        self, bases: Sequence[Ancestor], family: Sequence[Ancestor], steps: tuple[str, ...], is_open: bool
    ) -> Values:
        origin = self._classes.library_origin(bases)
        libraries = [each for each in bases if isinstance(each, LibraryValue)]
        derive = Step.MIXED if self._classes.is_mixed(family) else Step.SUBCLASS
        if origin is None:
            return UNFOLLOWED
        if isinstance(origin, LostValue):
            return (origin.then(steps[-1]),)
        if is_open or not libraries:
            value = origin.then(derive, *steps)
            return (value.lost(_OPEN_CLASS) if isinstance(value, LibraryValue) else value,)
        return tuple(each.then(derive, *steps) for each in libraries)

    def _may_be_hidden(self, own: ClassId, holders: Sequence[ClassId], name: str) -> bool:
        """Whether a base from elsewhere is searched before every class of the project that has the member."""
        if any(name in self._classes[each].stored or name in self._classes[each].declared for each in holders):
            return False
        first = next((a for a in self._classes.order(own) if not isinstance(a, ClassId) or a in holders), own)
        return not isinstance(first, ClassId)


def _is_library(value: LinkedValue) -> bool:
    return isinstance(value, (LibraryValue, LostValue, OwnInstance))


def _held(value: LinkedValue, holder: str, in_class_body: bool) -> LinkedValue:
    if not isinstance(value, LibraryValue):
        return value
    descriptor = f"{value.text} .__get__" if in_class_body and not value.is_named else value.descriptor
    return replace(value, holders=(*value.holders, holder), descriptor=descriptor)
