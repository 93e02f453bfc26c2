"""Asks CPython about an installed library. `run.py` starts it as `python -I -S truth.py SITE OUTPUT SEED MOST FILE...`.

Each module is imported in a process of its own, forked when only its top-level package has run. A line of the output is
a JSON list: the kind of question, an import, an expression or "", and whether they work.
"""

import contextlib
import importlib
import inspect
import json
import keyword
import os
import random
import signal
import site
import sys
import warnings

SKIPPED_PARTS = {"test", "tests", "testing", "conftest", "setup", "examples", "demo", "benchmarks"}
REFUSED_EVENTS = (
    "socket.",
    "subprocess.",
    "os.system",
    "os.exec",
    "os.spawn",
    "os.posix_spawn",
    "os.kill",
    "webbrowser.",
)
CHANGES_FILES = ("os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.chmod", "os.truncate", "shutil.")
UNKNOWN_KEYWORD = "no_such_keyword"
SECONDS_FOR_A_MODULE = 30


def refuse_side_effects(event, arguments):
    """Code is called blindly. This stops accidents, and is no defence against a hostile library."""
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write or event.startswith(REFUSED_EVENTS + CHANGES_FILES):
        raise PermissionError(event)


def is_public(name):
    return isinstance(name, str) and name.isidentifier() and not name.startswith("_") and not keyword.iskeyword(name)


def modules_in(files):
    paths = (file.partition(".")[0].removesuffix("/__init__") for file in files if file.endswith((".py", ".so")))
    parts = (path.split("/") for path in paths)
    return sorted({".".join(one) for one in parts if all(map(is_public, one)) and SKIPPED_PARTS.isdisjoint(one)})


def outcome(work, absence):
    """True if it works, False if it raises `absence`, and None if it fails in another way."""
    try:
        work()
    except absence:
        return False
    except BaseException:
        return None
    return True


def binds(signature, positional, keywords):
    return outcome(lambda: signature.bind(*[None] * positional, **dict.fromkeys(keywords)), TypeError)


def real_signature(function):
    """That of the outermost wrapper. A `__signature__` is only a claim."""
    makers = (function.__init__, function.__new__) if inspect.isclass(function) else ()
    if any(getattr(one, "__signature__", None) for one in (function, *makers)):
        raise ValueError
    if any(hasattr(one, "__wrapped__") for one in makers):
        raise ValueError
    return inspect.signature(function, follow_wrapped=False)


class Examiner:
    def __init__(self, module, others, chance):
        self.module, self.others, self.chance = module, others, chance

    def near_misses(self, names, others):
        """Misspellings, and names that belong elsewhere."""
        count = len(names) // 8 + 1
        typos = [name[:-2] + name[-1] + "x" for name in self.chance.sample(names, min(count, len(names)))]
        others = sorted(set(others) - set(names))
        return [name for name in typos + self.chance.sample(others, min(count, len(others))) if is_public(name)]

    def questions(self):
        name = self.module
        if not outcome(lambda: importlib.import_module(name), ()):
            return
        yield "module", f"import {name}", "", True
        yield "module", f"import {name}x", "", "." in name and outcome(lambda: __import__(f"{name}x"), ImportError)
        module, values = sys.modules[name], {}
        names = sorted(filter(is_public, {*dir(module), *getattr(module, "__all__", ())}))
        # Those that should be absent go first, since a lazy name may bring others with it.
        for one in self.near_misses(names, self.others) + names:
            line = f"from {name} import {one}"
            yield "name", line, "", outcome(lambda line=line: exec(line, {}, values), ImportError)
        own = {one: value for one, value in values.items() if outcome(lambda value=value: self.own(value), ())}
        members = sorted({one for value in own.values() if inspect.isclass(value) for one in vars(value)}, key=str)
        for ask in (self.about_object, self.about_instance):
            for one, value in own.items():
                with contextlib.suppress(Exception):
                    for kind, expression, works in ask(one, value, list(filter(is_public, members))):
                        is_of_instance = ask == self.about_instance and expression.startswith("instance.")
                        setup = f"; instance = {one}()" if is_of_instance else ""
                        yield kind, f"from {name} import {one}{setup}", expression, works

    def own(self, value):
        """Raises unless the value is at home here, so that it isn't examined in each module that imports it."""
        home = (value if inspect.isclass(value) or inspect.isroutine(value) else type(value)).__module__
        is_private = home.partition(".")[0] == self.module.partition(".")[0] and "._" in home
        if inspect.ismodule(value) or not (f"{home}.".startswith(f"{self.module}.") or is_private):
            raise LookupError

    def about_object(self, expression, value, others):
        yield from self.calls(expression, value)
        if not inspect.isroutine(value):
            yield from self.members(expression, value, others)
        elif binds(inspect.signature(value), 0, ()):
            yield from self.followed(f"{expression}()", value(), others)

    def about_instance(self, expression, value, others):
        if inspect.isclass(value):
            instance = value()
            yield "call", f"{expression}()", True
            yield from self.members("instance", instance, others)
            yield from self.values_behind(value, others)
            value(**{UNKNOWN_KEYWORD: None})
            yield "call", f"{expression}({UNKNOWN_KEYWORD}=x)", True

    def values_behind(self, cls, others):
        """The attributes of a new instance, and the results of its methods that need no argument."""
        for name in filter(is_public, dir(cls())):
            with contextlib.suppress(Exception):
                value = getattr(cls(), name)
                if inspect.ismethod(value):
                    yield from self.followed(f"instance.{name}()", value(), others)
                else:
                    yield from self.followed(f"instance.{name}", value, others)

    def followed(self, expression, value, others):
        if type(value).__module__.partition(".")[0] == self.module.partition(".")[0]:
            for kind, *rest in self.members(expression, value, others):
                yield "value" if kind == "member" else kind, *rest

    def members(self, expression, owner, others):
        names = sorted(filter(is_public, dir(owner)))
        for name in self.near_misses(names, others) + names:
            works = outcome(lambda name=name: getattr(owner, name), AttributeError)
            # A property or an empty slot raises AttributeError too, though the member is declared.
            yield "member", f"{expression}.{name}", None if name in names and not works else works
            if works and inspect.isroutine(method := getattr(owner, name)):
                yield from self.calls(f"{expression}.{name}", method)

    def calls(self, expression, function):
        """A call works if both the real and the declared signature take it, and fails if the real one doesn't."""
        try:
            real, declared = real_signature(function), inspect.signature(function)
        except (ValueError, TypeError):
            return
        parameters = declared.parameters.values()
        positional = [one for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]
        named = [one for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
        needed = [one.name for one in named if one.kind is one.KEYWORD_ONLY and one.default is one.empty]
        least = sum(one.default is one.empty for one in positional)
        is_open = any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in parameters)
        # With `*args` or `**kwargs`, the function that gets them may need more than this one shows.
        rest = ["*x", "**x"] if is_open else []
        for count, keywords, unpacked in (
            (least, needed, rest),
            (sum(one.kind is one.POSITIONAL_ONLY for one in positional), [one.name for one in named], rest),
            (least, [*needed, UNKNOWN_KEYWORD], []),
            (len(positional) + 1, needed, []),
        ):
            works = binds(real, count, keywords)
            if not works or (binds(declared, count, keywords) and unpacked == rest):
                arguments = ["x"] * count + unpacked[:1] + [f"{one}=x" for one in keywords] + unpacked[1:]
                yield "call", f"{expression}({', '.join(arguments)})", works


def in_a_child(work):
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        work()
    finally:
        os._exit(0)


def examine_package(top_level, modules, output, seed):
    package = importlib.import_module(top_level)
    others = [*filter(is_public, vars(package)), *(module.rpartition(".")[2] for module in modules)]

    def examine(module):
        signal.alarm(SECONDS_FOR_A_MODULE)
        for question in Examiner(module, others, random.Random(f"{seed} {module}")).questions():
            if question[-1] is not None and question[1] != f"import {top_level}x":
                print(json.dumps(question), file=output, flush=True)

    for module in modules:
        in_a_child(lambda module=module: examine(module))


def main(folder, output_path, seed, most, *files):
    warnings.simplefilter("ignore")
    site.addsitedir(folder)
    modules = modules_in(files)
    chosen = random.Random(seed).sample(modules, min(int(most) or len(modules), len(modules)))
    del sys.argv[1:]
    with open(output_path, "w", encoding="utf-8") as output:
        sys.addaudithook(refuse_side_effects)
        for top_level in sorted({module.partition(".")[0] for module in modules}):
            own = sorted({top_level, *(module for module in chosen if module.partition(".")[0] == top_level)})
            in_a_child(lambda top_level=top_level, own=own: examine_package(top_level, own, output, seed))


if __name__ == "__main__":
    main(*sys.argv[1:])
