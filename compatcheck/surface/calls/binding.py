"""The signatures of the evaluator's functions, and the outcome of a call to one."""

import ast

from compatcheck.evaluate import Definition, Function, Unknown, defaults_of
from compatcheck.model.queries import CallShape
from compatcheck.support.records import Record
from compatcheck.surface.calls.arguments import Rejection, Signature
from compatcheck.surface.nodes import parameters_of

# None where the arguments were bound, and an `Unknown` where the signature could not be determined.
Objection = Rejection | Unknown | None


class AcceptedCall(Record, frozen=True):
    """A function that a call reaches, with the arguments that it gets."""

    function: Function | None  # None for the constructor of a dataclass
    signature: Signature
    shape: CallShape


def signature_of(name: str, node: Definition) -> Signature:
    parameters: ast.arguments = node.args
    positional = parameters_of(node)
    keywords = [parameter.arg for parameter in (*parameters.args, *parameters.kwonlyargs)]
    defaults = defaults_of(parameters)
    required = [name for name in dict.fromkeys([*positional, *keywords]) if name not in defaults]
    rest = parameters.vararg.arg if parameters.vararg else ""
    return Signature(name, positional, keywords, required, bool(rest), bool(parameters.kwarg), rest)


def with_receiver(shape: CallShape) -> CallShape:
    return shape._replace(positional=shape.positional + 1)


def unless_rejected(objection: Objection, doubt: str | None) -> Objection:
    """For a signature that is enough to accept a call, but is no proof against one."""
    return Unknown(doubt) if doubt and isinstance(objection, Rejection) else objection
