"""Evaluates Python source without running it. Other packages import only from here."""

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.host import Host
from compatcheck.evaluate.domain.inspection import callees, functions_behind
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Frame, Machine, room_to_work
from compatcheck.evaluate.domain.objects import (
    Arguments,
    Bound,
    Cause,
    Class,
    Descriptor,
    Function,
    Instance,
    Keywords,
    Module,
    Namespace,
    Native,
    RaisedError,
)
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    Binaries,
    Compiled,
    Deferred,
    Either,
    External,
    Operand,
    Text,
    Unknown,
    Value,
    cause_in,
    cause_of_more,
    either,
    if_there,
    is_sure,
    may_be_missing,
    maybe,
    options_of,
    widened,
)
from compatcheck.evaluate.factory import new_machine
from compatcheck.evaluate.interpreter.attributes import (
    get_attribute,
    has_foreign_values,
    inherited,
    look_up,
    metaclass_defines,
    metaclasses_of,
    order_of,
)
from compatcheck.evaluate.interpreter.calls import call
from compatcheck.evaluate.interpreter.containers import items_of
from compatcheck.evaluate.interpreter.definitions import defaults_of
from compatcheck.evaluate.interpreter.expressions import truth_of
from compatcheck.evaluate.interpreter.finding import (
    COMPILED_SUFFIXES,
    Location,
    absolute_name,
    children_of,
    has_child,
    is_standard,
    locate,
    search_path,
)
from compatcheck.evaluate.interpreter.imports import import_from, import_module, import_quietly, providers_for
from compatcheck.evaluate.interpreter.loading import load, read_source
from compatcheck.evaluate.interpreter.modules import absence_error, find_name
from compatcheck.evaluate.interpreter.plain import Exposed, native
from compatcheck.evaluate.interpreter.statements import run_block
from compatcheck.evaluate.models.built_ins import model
from compatcheck.evaluate.models.files import read_bytes, with_machine
from compatcheck.evaluate.outline.footprints import bound_name
from compatcheck.evaluate.outline.source import Definition, Source

__all__ = [
    "COMPILED_SUFFIXES",
    "MISSING",
    "MORE",
    "Arguments",
    "Binaries",
    "Bound",
    "Cause",
    "Class",
    "Compiled",
    "Deferred",
    "Definition",
    "Descriptor",
    "Either",
    "Exposed",
    "External",
    "Frame",
    "Function",
    "Host",
    "Instance",
    "Keywords",
    "LimitError",
    "Location",
    "Machine",
    "Module",
    "Namespace",
    "Native",
    "Operand",
    "RaisedError",
    "Source",
    "Text",
    "Unknown",
    "Value",
    "absence_error",
    "absolute_name",
    "bound_name",
    "call",
    "callees",
    "cause_in",
    "cause_of_more",
    "children_of",
    "defaults_of",
    "either",
    "find_name",
    "functions_behind",
    "get_attribute",
    "has_child",
    "has_foreign_values",
    "if_there",
    "import_from",
    "import_module",
    "import_quietly",
    "inherited",
    "is_standard",
    "is_sure",
    "items_of",
    "limits",
    "load",
    "locate",
    "look_up",
    "may_be_missing",
    "maybe",
    "metaclass_defines",
    "metaclasses_of",
    "model",
    "native",
    "new_machine",
    "options_of",
    "order_of",
    "providers_for",
    "read_bytes",
    "read_source",
    "room_to_work",
    "run_block",
    "search_path",
    "truth_of",
    "widened",
    "with_machine",
]
