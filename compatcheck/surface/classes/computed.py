"""Which objects a write by a computed name may reach."""

import ast

from compatcheck.evaluate import (
    Class,
    Definition,
    Function,
    Module,
    order_of,
)
from compatcheck.model.queries import Setter
from compatcheck.surface.classes.bodies import (
    classes_of,
    methods_with,
    outlines_of,
)
from compatcheck.surface.classes.writes import SIGNS, AttributeWrite, writes_in
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import is_name, parameters_of, receiver_of, trees_in
from compatcheck.surface.objects import inference
from compatcheck.surface.subjects import Typed, class_behind
from compatcheck.syntax.nodes import dotted_name, last_name, walk


def setters_of(library: Library, cls: Class) -> tuple[Setter, ...]:
    """The methods that `why_open` leaves out, since it takes a search of their callers to judge them."""
    found = (
        setter_of(write, method, base)
        for base in classes_of(library.machine, cls)
        for method in methods_with(base, *SIGNS)
        for write in writes_of(library, method)
    )
    return tuple(dict.fromkeys(filter(None, found)))


def setter_of(write: AttributeWrite, method: Definition, cls: Class) -> Setter | None:
    """Python calls a special method, and a decorator may call any other, where no search would show it."""
    if not write.named_by or not is_name(write.owner, "self") or not isinstance(method, ast.FunctionDef):
        return None
    function = cls.names.get(method.name)
    is_bare = type(function) is Function and not getattr(function.node, "decorator_list", None)
    if method.name.startswith("__") or not is_bare:
        return None
    positional = parameters_of(method)[1:]
    position = positional.index(write.named_by) if write.named_by in positional else len(positional)
    return Setter(cls.module.name.partition(".")[0], method.name, write.named_by, position)


def copies_a_peer(library: Library, write: AttributeWrite, method: Definition, cls: Class, instance: Typed) -> bool:
    """Whether the object only becomes like another that its annotation allows. Those are all searched anyway."""
    annotated = instance.annotated or (None if instance.is_exact or instance.derived else instance.cls)
    source = write.copied_from
    if annotated is None or source is None or cls.scope is None:
        return False
    source = source.value if isinstance(source, ast.Attribute) and source.attr == "__class__" else source
    peer = inference.LocalValues(library, cls.scope, method, Typed(cls, False)).value_of(source)
    return isinstance(peer, (Typed, Class)) and annotated in order_of(library.machine, class_behind(peer))


def may_reach_instance(write: AttributeWrite, method: Definition, cls: Class) -> bool:
    """Whether a write by a computed name may give an instance of the method's own class something new."""
    receiver, owner = receiver_of(method), write.owner
    if is_name(write.copied_from, receiver) and not is_name(owner, receiver):
        return False  # another object becomes like this one
    if (
        isinstance(owner, ast.Call)
        and last_name(owner) == "getattr"
        and owner.args
        and not is_name(owner.args[0], receiver)
    ):
        owner = owner.args[0] if isinstance(owner.args[0], ast.Attribute) else owner  # a part of a part
    if isinstance(owner, ast.Attribute):
        return may_be_class(owner) or owner.attr == "__dict__"
    if not isinstance(owner, ast.Name) or owner.id in (receiver, "self") or may_be_class(owner):
        return owner is None or _mentions(owner, {receiver, "self", "locals", "globals"}) or may_be_class(owner)
    own = {receiver, cls.name, "super", "Self", *_made_from(method, {receiver, cls.name, "super"})}
    return owner.id in own or any(
        node.arg == owner.id and node.annotation and cls.name in ast.unparse(node.annotation)
        for node in walk(method.args)
        if isinstance(node, ast.arg)
    )


def _mentions(tree: ast.AST, names: set[str]) -> bool:
    return any(isinstance(node, ast.Name) and node.id in names for node in walk(tree))


def _made_from(function: Definition, names: set[str]) -> set[str]:
    """The variables whose values come from these names, directly or through other variables."""
    flows: list[tuple[list[ast.expr], ast.expr]] = []
    for node in walk(function):
        match node:
            case ast.Assign(targets, value):
                flows.append((targets, value))
            case (
                ast.AnnAssign(target, _, ast.expr() as value)
                | ast.NamedExpr(target, value)
                | ast.For(target, value)
                | ast.comprehension(target, value)
                | ast.withitem(value, ast.expr() as target)
            ):
                flows.append(([target], value))
    found = set(names)
    while True:
        reached = (target for targets, value in flows if _mentions(value, found) for target in targets)
        new = {node.id for target in reached for node in walk(target) if isinstance(node, ast.Name)} - found
        if not new:
            return found - names
        found |= new


def writes_of(library: Library, function: Definition) -> list[AttributeWrite]:
    return library.remember((AttributeWrite, function), lambda: writes_in(function))


def may_be_class(owner: ast.expr | None) -> bool:
    name = last_name(owner)
    return name in ("owner", "type") or "cls" in name or "lass" in name or name[:1].isupper()


def is_computed_on_other(write: AttributeWrite) -> bool:
    return write.is_computed and write.owner is not None and dotted_name(write.owner) not in ("self", "cls")


def computed_writes(library: Library, module: Module) -> list[tuple[ast.AST, AttributeWrite]]:
    """Where a file sets attributes by computed names, other than on a method's own object, each after its code."""

    def read() -> list[tuple[ast.AST, AttributeWrite]]:
        if module.source is None or not any(sign in module.source.text for sign in SIGNS):
            return []
        trees = trees_in(module.path, module.source.text, SIGNS)
        return [(tree, write) for tree in trees for write in writes_in(tree) if is_computed_on_other(write)]

    return library.remember((AttributeWrite, module), read)


def may_fill(library: Library, maker: Module, cls: Class, name: str) -> bool:
    """Whether the file that makes an object has code that may give it this attribute."""
    for tree, write in computed_writes(library, maker):
        is_module = isinstance(write.owner, ast.Name) and type(maker.names.get(write.owner.id)) is Module
        peers = {"self", "cls", *(_made_from(tree, {cls.name}) if isinstance(tree, Definition) else ())}
        is_copy = isinstance(write.copied_from, ast.Name) and write.copied_from.id in peers
        is_other = (is_module and not isinstance(tree, Definition)) or _fills_another(tree, write, cls)
        is_table = dotted_name(write.owner) in _dicts_in(tree) - peers  # as `exec` is given
        if write.may_set(name) and not (is_copy or is_other or is_table):
            return True
    return False


def _dicts_in(tree: ast.AST) -> set[str]:
    assignments = (node for node in walk(tree) if isinstance(node, ast.Assign) and isinstance(node.value, ast.Dict))
    return {node.targets[0].id for node in assignments if isinstance(node.targets[0], ast.Name)}


def _fills_another(tree: ast.AST, write: AttributeWrite, cls: Class) -> bool:
    """Whether a public method of the class itself writes to a part of its object, or to what its caller gives it."""
    if not isinstance(tree, ast.FunctionDef) or receiver_of(tree) != "self" or may_reach_instance(write, tree, cls):
        return False
    is_own = any(node.lineno == tree.lineno for _, node in outlines_of(cls))
    is_given = dotted_name(write.owner) in parameters_of(tree) and not tree.name.startswith("_")
    return is_own and (is_given or dotted_name(write.owner).startswith("self."))
