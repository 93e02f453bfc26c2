"""The way in: evaluate Python source without running it."""

from compatcheck.evaluate import (
    loading,
    model_builtins,
    model_files,
    model_iteration,
    model_regex,
    model_stdlib,
    model_versions,
)
from compatcheck.evaluate.finding import Location
from compatcheck.evaluate.host import Host
from compatcheck.evaluate.machine import Machine, room_to_work
from compatcheck.evaluate.objects import Module, Native


def new_machine(host: Host) -> Machine:
    models = {
        **model_builtins.models(),
        **model_iteration.models(),
        **model_stdlib.models(host.target),
        **model_files.models(),
        **model_regex.models(),
        **model_versions.models(),
        **host.models,
    }
    for name, model in models.items():
        if type(model) is Native:
            model.name = name
    return Machine(host, models)


def run_script(host: Host, path: str) -> Module:
    """Evaluate a file as `__main__`. If it is certain to raise, it ends there, and `Module.error` says so."""
    with room_to_work():
        return loading.load(new_machine(host), "__main__", Location(path))
