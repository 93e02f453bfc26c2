"""The way in: a machine that evaluates Python source without running it."""

from compatcheck.evaluate import (
    model_builtins,
    model_files,
    model_iteration,
    model_regex,
    model_stdlib,
    model_versions,
)
from compatcheck.evaluate.host import Host
from compatcheck.evaluate.machine import Machine
from compatcheck.evaluate.objects import Native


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
