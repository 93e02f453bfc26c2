"""What a file adds to the modules, classes and objects that it takes from elsewhere."""

import ast

from compatcheck.source.skim.chains import Follower, is_module_name
from compatcheck.source.skim.outline import Outline
from compatcheck.source.skim.regions import Imported, Region
from compatcheck.source.skim.syntax import last_name, string_at, string_of

_SETTERS = {"setattr", "__setattr__", "object"}  # the last as in `patch.object`
_WATCHED_CALLS = _SETTERS | {"isinstance", "update", "setdefault", "patch"}


class PatchFinder:
    """Runs before uses are looked for, since it also marks the objects that can't be followed."""

    def __init__(self, outline: Outline, follower: Follower) -> None:
        self._outline = outline
        self._follower = follower
        self.patches: set[str] = set()
        self.assigned: set[str] = set()
        for target, binding in outline.stores:
            if isinstance(target, ast.Attribute):
                self._set(target.value, target.attr, binding.region)
            else:
                self._set_item(target.value, string_of(target.slice), binding.region)
        for node, _, region in outline.references:
            if type(node) is ast.Call and node.args and last_name(node) in _WATCHED_CALLS:
                self._call(node, region)

    def _call(self, call: ast.Call, region: Region) -> None:
        called, subject = last_name(call), call.args[0]
        if called in ("setattr", "patch") and is_module_name(target := string_of(subject) or ""):
            self.patches.add(target)
        elif called in _SETTERS and len(call.args) > 1:
            self._set(subject, string_at(call, 1), region)
        elif called == "isinstance":
            self._unfollow(subject, region)  # it may be of a class that the library doesn't know
        elif called in ("update", "setdefault") and isinstance(call.func, ast.Attribute):
            self._set_item(call.func.value, string_of(subject), region)

    def _set(self, owner: ast.expr, name: str | None, region: Region) -> None:
        if getattr(owner, "id", "") in ("self", "cls"):
            return
        chain = self._follower.follow(owner, region)
        if name is None or name == "__class__":
            self._unfollow(owner, region)
        elif not (chain and chain.is_standard):
            self.assigned.add(name)
        if chain and not chain.is_result and not chain.is_standard:
            self.patches.add(f"{chain.dotted}.{name or '*'}")
        elif isinstance(owner, ast.Subscript) and self._is_module_table(owner.value, region):
            self._add_module(string_of(owner.slice), f".{name or '*'}")

    def _set_item(self, table: ast.expr, key: str | None, region: Region) -> None:
        name = last_name(table)
        if name == "__dict__" and isinstance(table, ast.Attribute):
            self._set(table.value, key, region)
        elif name == "vars" and isinstance(table, ast.Call) and table.args:
            self._set(table.args[0], key, region)
        elif self._is_module_table(table, region):
            self._add_module(key, "")
            self._add_module(key, ".*")

    def _is_module_table(self, node: ast.expr, region: Region) -> bool:
        chain = self._follower.follow(node, region) if last_name(node) == "modules" else None
        return chain is not None and chain.dotted == "sys.modules"

    def _add_module(self, module: str | None, suffix: str) -> None:
        if module and is_module_name(module):
            self.patches.add(module + suffix)

    def _unfollow(self, node: ast.expr, region: Region) -> None:
        if isinstance(node, ast.Name) and (chain := self._follower.follow(node, region)) and chain.is_result:
            bindings = self._outline.bindings_of(node, region)
            self._follower.unfollow([binding for binding in bindings if not isinstance(binding.value, Imported)])
