"""What a file adds to the modules, classes and objects that it takes from elsewhere, for good or for a while."""

import ast
import functools
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compatcheck.source.facts import TemporaryPatch
from compatcheck.source.semantic.blocks import Binding, Block, Imported
from compatcheck.source.semantic.chains import ChainResolver, is_module_name
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.source.semantic.patch_owners import PatchOwners
from compatcheck.syntax.nodes import (
    FUNCTIONS,
    dotted_name,
    last_name,
    parameters_of,
    spine,
    string_at,
    string_of,
    words_of,
)

_SETTERS = {"setattr", "__setattr__"}
_PATCH_METHODS = {"object", "multiple", "dict"}
_PATCH_OPTIONS = {"target", "spec", "create", "spec_set", "autospec", "new_callable"}
_PATCHING_WORDS = frozenset({"patch", "monkeypatch", "wrap", "inject", "override", "register"})
_LIST_ADDERS = {"append", "insert", "extend"}
_WATCHED_CALLS = (
    _SETTERS | _LIST_ADDERS | {"isinstance", "update", "setdefault", "exec", "parse_args", "parse_known_args"}
)
_OPENING_NAMES = {"__getattr__", "__getattribute__", "__bases__", "__path__", "__dict__"}  # they can supply any other


@dataclass
class _Changes:
    names: set[str] = field(default_factory=set)  # dotted
    attributes: set[str] = field(default_factory=set)

    def add_module(self, module: str | None, *suffixes: str) -> None:
        if module and is_module_name(module):
            self.names.update(module + suffix for suffix in suffixes)


class MockTarget(NamedTuple):
    """What a temporary patch replaces, and fails without."""

    owner: ast.expr  # an object, or a string with a dotted name
    name: ast.expr | None
    block: Block


class PatchFinder:
    """Runs before uses are looked for, since it also marks the objects that can't be followed."""

    def __init__(self, index: SemanticIndex, chains: ChainResolver) -> None:
        self._index = index
        self._chains = chains
        self._patch_names = {"patch", *(each.bound for each in index.imports if each.name == "patch")}
        self.lasting = _Changes()
        self.replacing = _Changes()  # those that first save the original, and so can't add a name
        self.temporary: list[TemporaryPatch] = []
        self.mocked: list[MockTarget] = []
        self.owners = PatchOwners(index, chains)
        for target, binding in index.stores:
            if isinstance(target, ast.Attribute):
                changes = self.replacing if self._was_read(target, binding) else self.lasting
                self._set(target.value, target.attr, binding.block, changes)
            else:
                self._set_items(target.value, [target.slice], binding.block, self.lasting)
        for decorator, function in index.wrapped.items():
            if isinstance(function, FUNCTIONS):
                self._decorates(decorator, function, index.blocks[function])
        for node, root, block in (*index.references, *index.other_references):
            if type(node) is not ast.Call:
                continue
            called = last_name(node)
            self.owners.note_call(node, block)
            call = spine(node)[-3:][0] if called in ("start", "__enter__") else node
            if isinstance(call, ast.Call) and (form := self._temporary_form(call, block)):
                self._temporary_patch(form, call, block)
            elif called in _WATCHED_CALLS and getattr(root, "id", "self") != "self":
                self._call(node, block)
            elif len(node.args) + (node in index.wrapped) > 1 and not _PATCHING_WORDS.isdisjoint(words_of(called)):
                self._patch_by_helper(node, block)

    def _patch_by_helper(self, call: ast.Call, block: Block) -> None:
        """As `register_patch("kit.layers.attend", fast)` and `wrap_function(kit.layers, "attend", fast)`."""
        target, name = string_at(call, 0), string_at(call, 1)
        if target is None and name:
            self.lasting.names.update(self.owners.assign(call.args[0], name, block))
        elif target and (name or "." in target):
            self.lasting.add_module(f"{target}.{name}" if name and is_module_name(name) else target, "")

    def _decorates(self, decorator: ast.expr, function: ast.FunctionDef | ast.AsyncFunctionDef, block: Block) -> None:
        """`@add_to(kit.Table)` may give the function to its argument, and `@patch` to its first parameter's class."""
        hosts = decorator.args[:1] if isinstance(decorator, ast.Call) else []
        if not hosts and not _PATCHING_WORDS.isdisjoint(words_of(last_name(decorator))):
            hosts = [each.annotation for each in parameters_of(function.args)[:1] if each.annotation]
            self.lasting.attributes.update([function.name] if hosts else ())  # the class may be the project's
        elif isinstance(decorator, ast.Call) and self._temporary_form(decorator, block):
            return
        for host in hosts:
            for each in (host.left, host.right) if isinstance(host, ast.BinOp) else (host,):
                self.lasting.names.update(self.owners.assign(each, function.name, block))

    def _was_read(self, target: ast.Attribute, store: Binding) -> bool:
        """Whether `original = kit.name` has run before `kit.name = ...`."""
        name = dotted_name(target)
        if not name or name.startswith("self."):
            return False
        return any(
            isinstance(each.value, ast.Attribute)
            and dotted_name(each.value) == name
            and each.position < store.position
            and store.block.is_within(each.block)
            for each in self._saved.get(target.attr, ())
        )

    @functools.cached_property
    def _saved(self) -> dict[str, list[Binding]]:
        """By its name, the variables that are given an attribute."""
        saved: dict[str, list[Binding]] = {}
        for bindings in (bindings for scope in self._index.scopes for bindings in scope.bindings.values()):
            for each in bindings:
                if isinstance(each.value, ast.Attribute):
                    saved.setdefault(each.value.attr, []).append(each)
        return saved

    def _call(self, call: ast.Call, block: Block) -> None:
        called, arguments = last_name(call), call.args
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        if called in _SETTERS and len(arguments) > 1:
            self._set(arguments[0], string_at(call, 1), block, self.lasting)
        elif called == "isinstance" and arguments:
            self._unfollow(arguments[0], block)  # it may be of a class that the library doesn't know
        elif called in ("update", "setdefault") and receiver:
            keys = [key for each in arguments[:1] for key in ([each] if called == "setdefault" else _keys(each))]
            named = (ast.Constant(keyword.arg) for keyword in call.keywords)
            self._set_items(receiver, [*keys, *named], block, self.lasting)
        elif called == "exec" and len(arguments) > 1:
            self._set_items(arguments[1], [None], block, self.lasting)
        elif namespace := next((keyword.value for keyword in call.keywords if keyword.arg == "namespace"), None):
            self._set(namespace, None, block, self.lasting)
        elif called in _LIST_ADDERS and isinstance(receiver, ast.Attribute) and receiver.attr == "__path__":
            self._set(receiver.value, None, block, self.lasting)

    def _temporary_form(self, call: ast.Call, block: Block) -> str | None:
        """`patch`, one of its methods, or a method of pytest's `monkeypatch`."""
        called = last_name(call)
        if called in self._patch_names:
            return "patch"
        if not isinstance(call.func, ast.Attribute):
            return None
        if called in ("setattr", "setitem"):
            owner = self._chains.follow(call.func.value, block)
            return None if owner and owner.is_standard else called
        return called if called in _PATCH_METHODS and last_name(call.func.value) in self._patch_names else None

    def _temporary_patch(self, form: str, call: ast.Call, block: Block) -> None:
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        target = call.args[0] if call.args else keywords.get("target") or keywords.get("in_dict")
        if target is None:
            return
        changes, dotted = _Changes(), string_of(target)
        if form in ("patch", "setattr") and dotted is not None:
            changes.add_module(dotted, "")
        elif form == "dict":
            self._set_items(target, _keys(call.args[1] if call.args[1:] else keywords.get("values")), block, changes)
        elif form == "setitem":
            self._set_items(target, [call.args[1] if call.args[1:] else keywords.get("name")], block, changes)
        elif form != "patch":
            name = string_at(call, 1, "attribute") or string_at(call, 1, "name")
            for member in keywords.keys() - _PATCH_OPTIONS if form == "multiple" else [name]:
                changes.add_module(dotted, f".{member or '*'}")
                self._set(target, member, block, changes)
        is_strict = self._needs_its_target(form, call, block)
        if is_strict:
            is_named = form == "object" or (form == "setattr" and dotted is None)
            self.mocked.append(MockTarget(target, call.args[1] if is_named and call.args[1:] else None, block))
        if changes.names or changes.attributes:
            names, attributes = tuple(sorted(changes.names)), tuple(sorted(changes.attributes))
            lines = self._lines(call, block)
            self.temporary.append(TemporaryPatch(names, attributes, block.scope.name, lines, not is_strict))

    def _needs_its_target(self, form: str, call: ast.Call, block: Block) -> bool:
        """Whether this is plainly `mock.patch` or `monkeypatch.setattr`, and raises where the name is absent."""
        if form not in ("patch", "object", "setattr") or any(
            k.arg in ("create", "raising", None) for k in call.keywords
        ):
            return False
        if len(call.args) > (2 if form == "patch" else 3) or (form == "object" and string_at(call, 0) is not None):
            return False
        chain = self._chains.follow(call.func, block)
        if chain and not chain.is_result:
            return chain.dotted.removeprefix("unittest.").startswith("mock.")
        return not {"mocker", "monkeypatch"}.isdisjoint(dotted_name(call.func).split("."))

    def _lines(self, call: ast.Call, block: Block) -> tuple[int, int] | None:
        """Those that may see the patch or its mocks, where it is sure to be off after them."""
        function = block.scope.node
        if statement := self._index.wrapped.get(call):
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
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value and node in self._index.blocks:
            return self._chains.follow(node.value, self._index.blocks[node]) is not None
        return isinstance(node, (ast.Import, ast.ImportFrom))

    def _set(self, owner: ast.expr, name: str | None, block: Block, changes: _Changes) -> None:
        if getattr(owner, "id", "") in ("self", "cls") and block.class_scope:
            return
        chain = self._chains.follow(owner, block)
        if name is None or name == "__class__":
            self._unfollow(owner, block)
        elif not (chain and chain.is_standard):
            changes.attributes.add(name)
        member = "*" if name is None or name in _OPENING_NAMES else name
        if chain is None or chain.is_result or chain.is_standard:
            is_temporary = changes is not self.lasting and changes is not self.replacing
            changes.names.update(self.owners.assign(owner, member, block, reaches_callers=not is_temporary))
        else:
            changes.names.add(f"{chain.dotted}.{member}")

    def _set_items(self, table: ast.expr, keys: Sequence[ast.expr | None], block: Block, changes: _Changes) -> None:
        name = last_name(table)
        for key in keys:
            if name == "__dict__" and isinstance(table, ast.Attribute):
                self._set(table.value, string_of(key), block, changes)
            elif name == "vars" and isinstance(table, ast.Call) and table.args:
                self._set(table.args[0], string_of(key), block, changes)
            elif key and (string_of(table) == "sys.modules" or self._is_module_table(table, block)):
                for module in self.owners.module_keys(key, block):
                    changes.add_module(module.removesuffix(".*"), *([".*"] if module.endswith("*") else ["", ".*"]))

    def _is_module_table(self, node: ast.expr, block: Block) -> bool:
        chain = self._chains.follow(node, block) if last_name(node) == "modules" else None
        return chain is not None and chain.dotted == "sys.modules"

    def _unfollow(self, node: ast.expr, block: Block) -> None:
        if isinstance(node, ast.Name) and (chain := self._chains.follow(node, block)) and chain.is_result:
            bindings = self._index.bindings_of(node, block)
            self._chains.unfollow([binding for binding in bindings if not isinstance(binding.value, Imported)])


def _keys(table: ast.expr | None) -> list[ast.expr | None]:
    """None stands for those that aren't written out."""
    return table.keys if isinstance(table, ast.Dict) else [None]
