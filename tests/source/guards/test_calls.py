"""Calls into the project's own functions are followed: to gates, to checks, and to what a handler delegates."""

SET_UP = """
    def set_up():
        try:
            import kit
        except ImportError:{}
            return
        kit.start()
"""
MARK = "  # silent-fallback"


def test_a_gate_in_a_caller(optional):
    run = optional.write(
        {
            "a.py": SET_UP.format(MARK),
            "b.py": SET_UP.format(MARK) + "    def relay():\n        set_up()\n",
            "c.py": SET_UP.format(""),
            "d.py": """
                try:
                    import kit
                except ImportError:  # silent-fallback
                    kit = None
                def set_up():
                    if kit is None:
                        return
                    kit.start()
            """,
            "main.py": """
                import a, b, c, d
                def main(args):
                    if args.profile:
                        a.set_up()
                    if args.record:
                        b.relay()
                    if args.monitor:
                        c.set_up()
                        count_requests()
                    if args.replay:
                        d.set_up()
            """,
        }
    ).assert_as_marked()
    assert [finding["gate"] for finding in run.findings] == ["profile", "record", "replay"]


def test_what_a_handler_delegates_to(required):
    helpers = """
        import logging
        def log_quietly(): logging.debug("off")
        def note(): tell("off")
        def tell(text): print(text)
        def by_hand(): open("hooks").read()
    """
    guard = "from helpers import *\ntry:\n    import kit\n    kit.install()\nexcept ImportError:{}\n    {}()\n"
    files = {f"{name}.py": guard.format("", name) for name in ("note", "by_hand")}
    required.write({"helpers.py": helpers, "quiet.py": guard.format(MARK, "log_quietly"), **files}).assert_as_marked()


def test_a_verdict_counts_only_if_a_caller_reads_it(required):
    patch = """
        def patch():
            try:
                import kit
            except Exception:{}
                return False
            kit.Tensor.save = print
            return True
        {}
    """
    files = {"read.py": patch.format("", "works = patch()"), "dropped.py": patch.format(MARK, "patch()")}
    required.write(files).assert_as_marked()


def test_a_class_that_exists_for_the_library_asks_for_it(optional):
    code = """
        class {}:
            def __init__(self):
                try:
                    from kit import Tensor
                    self.maker = Tensor
                except ImportError:{}
                    self.maker = None
            def begin(self):
                if self.maker is not None:
                    self.value = self.maker()
    """
    optional.write({"a.py": code.format("KitCallback", MARK), "b.py": code.format("Trainer", "")}).assert_as_marked()


def test_a_warning_covers_only_a_handler_that_fails_with_it(optional):
    guard = "        try:\n            from kit import {0}\n            {0}()\n        except ImportError:{1}\n"
    function = "def {}(args):\n    if args.use_kit_{}:\n"
    warns = guard.format("start", "") + "            print('no kit')\n"
    quiet = guard + "            pass\n"
    optional.write(
        {
            "same.py": function.format("run", "a") + warns + quiet.format("start", ""),
            "other_name.py": function.format("run", "b") + warns + quiet.format("install", MARK),
            "elsewhere.py": function.format("run", "c")
            + warns
            + function.format("go", "c")
            + quiet.format("start", MARK),
        }
    ).assert_as_marked()


def test_checks_that_stand_elsewhere(optional):
    guard = "import pytest\ntry:\n    import kit\nexcept ImportError:\n    kit = None\n"
    uses = {
        "base": "from bases import Needy\nclass Mine(Needy):\n    def run(self):\n        kit.start()\n",
        "helper": "from bases import load\ndef run():\n    x = load()\n    kit.start(x)\n",
        "fixture": "@pytest.fixture\ndef job():\n    kit.start()\n@pytest.mark.skipif(not kit)\ndef test_a(job): ...\n",
        "loop": "class A:\n    def __init__(self):\n        assert all(1 for name in NEEDS if find_spec(name))\n"
        "    def go(self):\n        kit.start()\n",
        "marked": "def test_a():\n    kit.start()\npytestmark = pytest.mark.skipif(kit is None)\n",
        "alias": "wanted = pytest.mark.skipif(kit is None)\n@wanted\ndef test_a():\n    kit.start()\n",
        "copy": "class A:\n    kit = kit\n    def __init__(self):\n        assert self.kit\n"
        "    def go(self):\n        kit.start()\n",
        "method": "class A:\n    def run(self):\n        return ON and self.go()\n"
        "    def go(self):\n        kit.start()\nON = all([kit is not None, 1])\n",
    }
    bases = "def load():\n    import kit\nclass Needy:\n    def __init__(self):\n        load()\n"
    optional.write(
        {"bases.py": bases, **{f"{name}.py": guard + code for name, code in uses.items()}}
    ).assert_as_marked()
