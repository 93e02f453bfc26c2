"""Whether a fallback is an equivalent decides whether an absent API makes its guard dead. `kit` has no `launch`."""

import textwrap

ATTEMPT = "try:\n    from kit import launch{}\nexcept ImportError:\n{}\n"


def handled_by(handlers, mark=""):
    bodies = (textwrap.indent(handler, "    ") for handler in handlers)
    return {f"handler_{number}.py": ATTEMPT.format(mark, body) for number, body in enumerate(bodies)}


def test_handlers_that_supply_an_equivalent(required):
    handlers = [
        "from kit import start as launch",
        "from os import system as launch",
        "def launch(job):\n    return job.run()",
        "launch = lambda job: job.run()",
        "launch = print\nHAS_LAUNCH = False",
        "launch = 'a copy of the constant'",
        "import warnings\nwarnings.warn('old kit')\nlaunch = print",
    ]
    required.write(handled_by(handlers)).assert_as_marked()


def test_handlers_that_supply_none(required):
    handlers = [
        "pass",
        "launch = None",
        "launch = object",
        "HAS_LAUNCH = False",
        "def launch(job):\n    pass",
        "def launch(job):\n    raise RuntimeError('no kit')",
        "launch = lambda job: None",
        "class launch:\n    pass",
        "import logging\nlogging.warning('no kit')\nlaunch = None",
    ]
    required.write(handled_by(handlers, "  # dead-guard")).assert_as_marked()


def test_attempts_in_a_row(required):
    required.write(
        {
            "second_works.py": """
            try:
                from kit import launch
            except ImportError:
                launch = None
            if launch is None:
                try:
                    from kit import start as launch
                except ImportError:
                    pass
        """,
            "first_works.py": """
            try:
                from kit import start
            except ImportError:
                start = None
            if start is None:
                try:
                    from kit import launch as start
                except ImportError:
                    pass
        """,
            "neither_works.py": """
            def find():
                try:
                    from kit import launch
                    return launch
                except ImportError:
                    pass
                try:
                    from kit import begin  # dead-guard
                    return begin
                except ImportError:
                    return None
        """,
        }
    ).assert_as_marked()


def test_probes_with_another_way(required):
    probes = [
        "if hasattr(kit, 'launch'):\n    kit.launch()\nelse:\n    kit.start()",
        "def run():\n    if hasattr(kit, 'launch'):\n        return kit.launch()\n    return kit.start()",
        "if hasattr(kit, 'start'):\n    kit.start()\nelif hasattr(kit, 'launch'):\n    kit.launch()",
        "if not hasattr(kit, 'begin'):\n    kit.begin = kit.start",
        "run = kit.launch if hasattr(kit, 'launch') else kit.start",
        "run = getattr(kit, 'launch', kit.start)",
        "run = getattr(kit, 'launch', None) or kit.start",
        "run = getattr(kit, 'start', getattr(kit, 'launch', None))",
        "run = getattr(kit, 'launch', None)\nif run is None:\n    run = kit.start",
        "run = kit.start\nif hasattr(kit, 'launch'):\n    run = kit.launch",
        "IS_NEW = hasattr(kit, 'launch')\ndef run():\n    return kit.start(1) if IS_NEW else kit.start()",
        "def patch():\n    if hasattr(kit, '_patched'):\n        return\n    print('patching')\n    kit.install()",
        "print(getattr(kit, 'launch', None) == 1, 'fast' in getattr(kit, 'features', ()))",
        "if hasattr(kit, 'launch'):\n    raise RuntimeError('this release is not supported')",
    ]
    required.write({f"probe_{n}.py": f"import kit\n{probe}\n" for n, probe in enumerate(probes)}).assert_as_marked()


def test_probes_with_none(required):
    probes = [
        "if hasattr(kit, 'launch'):  # dead-guard\n    kit.launch()",
        "run = getattr(kit, 'launch', None)  # dead-guard\nif run:\n    run()",
        "if not hasattr(kit, 'launch'):  # dead-guard\n    raise RuntimeError('install kit')",
        "if args.use_launch and hasattr(kit, 'launch'):  # dead-guard\n    kit.launch()\nelse:\n    kit.start()",
        "import importlib.util\nif importlib.util.find_spec('kit.jobs'):  # dead-guard\n    print(run_jobs())",
    ]
    required.write({f"probe_{n}.py": f"import kit\n{probe}\n" for n, probe in enumerate(probes)}).assert_as_marked()


def test_a_stand_in_is_no_equivalent(required):
    handlers = [
        "launch = lambda job: job",
        "def launch(*args, **k):\n    if args and callable(args[0]):\n        return args[0]\n    return lambda f: f",
        "def launch(f):\n    def call(*a, **k):\n        return f(*a, **k)\n    return call",
        "from contextlib import nullcontext as launch",
        "import contextlib\n@contextlib.contextmanager\ndef launch(name):\n    yield",
        "class launch:\n    def __init__(self, n):\n        self.n = n\n    def __enter__(self):\n        return self",
        "from stubs import same as launch",
        "launch = stubs.same",
    ]
    files = {name: "import stubs\n" + code for name, code in handled_by(handlers, "  # dead-guard").items()}
    required.write({"stubs.py": "def same(job):\n    return job\n", **files}).assert_as_marked()


def test_a_small_implementation_is_an_equivalent(required):
    handlers = [
        "def launch(job):\n    if isinstance(job, str):\n        return None\n    return job",
        "def launch(f):\n    def call(*a):\n        return list(f(*a))\n    return call",
        "class launch:\n    def __init__(self, n):\n        self.n = n",
        "from plain import run as launch",
    ]
    required.write({"plain.py": "def run(job):\n    return job.run()\n", **handled_by(handlers)}).assert_as_marked()
