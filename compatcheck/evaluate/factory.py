"""The way in: a machine that evaluates Python source without running it."""

from compatcheck.evaluate.domain.host import Host
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Native
from compatcheck.evaluate.models import built_ins, files, iteration, regex, stdlib, versions


def new_machine(host: Host) -> Machine:
    models = {
        **built_ins.models(),
        **iteration.models(),
        **stdlib.models(host.target),
        **files.models(),
        **regex.models(),
        **versions.models(),
        **host.models,
    }
    for name, model in models.items():
        if type(model) is Native:
            model.name = name
    return Machine(host, models)
