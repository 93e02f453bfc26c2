"""What a file adds to the modules, classes and objects that it takes from elsewhere, for good or for a while."""

import ast
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from compatcheck.source.facts import TemporaryPatch
from compatcheck.source.semantic.chains import Follower, is_module_name
from compatcheck.source.semantic.outline import Outline
from compatcheck.source.semantic.regions import Imported, Region
from compatcheck.source.semantic.syntax import last_name, spine, string_at, string_of

_SETTERS = {"setattr", "__setattr__"}
_PATCH_METHODS = {"object", "multiple", "dict"}
_PATCH_OPTIONS = {"target", "spec", "create", "spec_set", "autospec", "new_callable"}
_WATCHED_CALLS = _SETTERS | {"isinstance", "update", "setdefault"}


@dataclass
class _Changes:
    names: set[str] = field(default_factory=set)  # dotted
    attributes: set[str] = field(default_factory=set)

    def add_module(self, module: str | None, *suffixes: str) -> None:
        if module and is_module_name(module):
            self.names.update(module + suffix for suffix in suffixes)


class PatchFinder:
    """Runs before uses are looked for, since it also marks the objects that can't be followed."""

    def __init__(self, outline: Outline, follower: Follower) -> None:
        self._outline = outline
        self._follower = follower
        self._patch_names = {"patch", *(each.bound for each in outline.imports if each.name == "patch")}
        self.lasting = _Changes()
        self.temporary: list[TemporaryPatch] = []
        for target, binding in outline.stores:
            if isinstance(target, ast.Attribute):
                self._set(target.value, target.attr, binding.region, self.lasting)
            else:
                self._set_item(target.value, string_of(target.slice), binding.region, self.lasting)
        for node, root, region in (*outline.references, *outline.other_references):
            if type(node) is not ast.Call:
                continue
            called = last_name(node)
            call = spine(node)[-3:][0] if called in ("start", "__enter__") else node
            if isinstance(call, ast.Call) and (form := self._temporary_form(call, region)):
                self._temporary_patch(form, call, region)
            elif called in _WATCHED_CALLS and node.args and getattr(root, "id", "self") != "self":
                self._call(node, region)

    def _call(self, call: ast.Call, region: Region) -> None:
        called, subject = last_name(call), call.args[0]
        if called in _SETTERS and len(call.args) > 1:
            self._set(subject, string_at(call, 1), region, self.lasting)
        elif called == "isinstance":
            self._unfollow(subject, region)  # it may be of a class that the library doesn't know
        elif called in ("update", "setdefault") and isinstance(call.func, ast.Attribute):
            self._set_item(call.func.value, string_of(subject), region, self.lasting)

    def _temporary_form(self, call: ast.Call, region: Region) -> str | None:
        """`patch`, one of its methods, or a method of pytest's `monkeypatch`."""
        called = last_name(call)
        if called in self._patch_names:
            return "patch"
        if not isinstance(call.func, ast.Attribute):
            return None
        if called in ("setattr", "setitem"):
            owner = self._follower.follow(call.func.value, region)
            return None if owner and owner.is_standard else called
        return called if called in _PATCH_METHODS and last_name(call.func.value) in self._patch_names else None

    def _temporary_patch(self, form: str, call: ast.Call, region: Region) -> None:
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        target = call.args[0] if call.args else keywords.get("target") or keywords.get("in_dict")
        if target is None:
            return
        changes, dotted = _Changes(), string_of(target)
        if form in ("patch", "setattr") and dotted is not None:
            changes.add_module(dotted, "")
        elif form == "dict":
            self._set_items(target, _keys(call.args[1] if call.args[1:] else keywords.get("values")), region, changes)
        elif form == "setitem":
            self._set_items(target, [string_at(call, 1, "name")], region, changes)
        elif form != "patch":
            name = string_at(call, 1, "attribute") or string_at(call, 1, "name")
            for member in keywords.keys() - _PATCH_OPTIONS if form == "multiple" else [name]:
                changes.add_module(dotted, f".{member or '*'}")
                self._set(target, member, region, changes)
        if changes.names or changes.attributes:
            names, attributes = tuple(sorted(changes.names)), tuple(sorted(changes.attributes))
            self.temporary.append(TemporaryPatch(names, attributes, region.scope.name, self._lines(call, region)))

    def _lines(self, call: ast.Call, region: Region) -> tuple[int, int] | None:
        """Those that may see the patch or its mocks, where it is sure to be off after them."""
        function = region.scope.node
        if statement := self._outline.wrapped.get(call):
            inside = list(ast.walk(statement)) if isinstance(statement, (ast.With, ast.AsyncWith)) else []
            if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in inside):
                return None
            last = function if any(map(self._may_keep_a_mock, inside)) else statement
            return call.lineno, getattr(last, "end_lineno", sys.maxsize)
        if isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef)) and function.name.startswith("test"):
            is_fixture = any(last_name(decorator) == "fixture" for decorator in function.decorator_list)
            return None if is_fixture else (call.lineno, function.end_lineno or 0)
        return None

    def _may_keep_a_mock(self, node: ast.AST) -> bool:
        """Whether the statement binds a name to something from an import, which it still holds after the patch."""
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value and node in self._outline.regions:
            return self._follower.follow(node.value, self._outline.regions[node]) is not None
        return isinstance(node, (ast.Import, ast.ImportFrom))

    def _set(self, owner: ast.expr, name: str | None, region: Region, changes: _Changes) -> None:
        if getattr(owner, "id", "") in ("self", "cls"):
            return
        chain = self._follower.follow(owner, region)
        if name is None or name == "__class__":
            self._unfollow(owner, region)
        elif not (chain and chain.is_standard):
            changes.attributes.add(name)
        if chain and not chain.is_result and not chain.is_standard:
            changes.names.add(f"{chain.dotted}.{name or '*'}")
        elif isinstance(owner, ast.Subscript) and self._is_module_table(owner.value, region):
            changes.add_module(string_of(owner.slice), f".{name or '*'}")

    def _set_items(self, table: ast.expr, keys: Sequence[str | None], region: Region, changes: _Changes) -> None:
        for key in keys:
            self._set_item(table, key, region, changes)

    def _set_item(self, table: ast.expr, key: str | None, region: Region, changes: _Changes) -> None:
        name = last_name(table)
        if name == "__dict__" and isinstance(table, ast.Attribute):
            self._set(table.value, key, region, changes)
        elif name == "vars" and isinstance(table, ast.Call) and table.args:
            self._set(table.args[0], key, region, changes)
        elif string_of(table) == "sys.modules" or self._is_module_table(table, region):
            changes.add_module(key, "", ".*")

    def _is_module_table(self, node: ast.expr, region: Region) -> bool:
        chain = self._follower.follow(node, region) if last_name(node) == "modules" else None
        return chain is not None and chain.dotted == "sys.modules"

    def _unfollow(self, node: ast.expr, region: Region) -> None:
        if isinstance(node, ast.Name) and (chain := self._follower.follow(node, region)) and chain.is_result:
            bindings = self._outline.bindings_of(node, region)
            self._follower.unfollow([binding for binding in bindings if not isinstance(binding.value, Imported)])


def _keys(table: ast.expr | None) -> list[str | None]:
    """None stands for those that aren't written out."""
    return [string_of(key) for key in table.keys] if isinstance(table, ast.Dict) else [None]
