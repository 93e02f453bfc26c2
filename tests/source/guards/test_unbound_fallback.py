import textwrap

GUARD = "try:\n    import kit\nexcept ImportError:{}\n    {}\n"


def after_guard(code, handler="kit = None", mark=""):
    return GUARD.format(mark, handler) + textwrap.dedent(code)


def test_uses_that_cannot_crash(optional):
    uses = {
        "tested": "def run():\n    return kit.start() if kit else None\n",
        "early_raise": "def run():\n    if kit is None:\n        raise RuntimeError('no kit')\n    kit.start()\n",
        "reported": "def run():\n    if not kit:\n        parser.error('no kit')\n    kit.start()\n",
        "asserted": "def run():\n    assert kit, 'no kit'\n    kit.start()\n",
        "by_helper": """
            def need():
                if not kit:
                    raise RuntimeError("no kit")
            def run():
                need()
                kit.start()
        """,
        "by_constructor": """
            class Runner:
                def __init__(self):
                    if kit is None:
                        raise RuntimeError("no kit")
                def run(self):
                    kit.start()
        """,
        "by_caller": "def _run():\n    kit.start()\ndef run():\n    if kit:\n        _run()\n",
        "by_another_probe": "def run():\n    if is_kit_available():\n        kit.start()\n",
        "shadowed": "def run(kit):\n    kit.start()\n",
        "only_handed_on": "def run():\n    return print(kit)\n",
        "local_annotation": "def run():\n    value: kit.Tensor = 1\n",
        "caught": "try:\n    kit.start()\nexcept Exception:\n    print('no kit')\n",
    }
    optional.write({f"{name}.py": after_guard(code) for name, code in uses.items()}).assert_as_marked()


def test_names_that_are_bound_all_the_same(optional):
    optional.write(
        {
            "standard_library.py": "try:\n    import os\n    import kit\nexcept ImportError:\n    pass\nos.getcwd()\n",
            "imported_before.py": "import kit\n" + after_guard("kit.start()\n", "pass"),
            "handler_returns.py": """
            def run():
                try:
                    import kit
                except ImportError:
                    return
                kit.start()
        """,
        }
    ).assert_as_marked()


def test_a_handler_that_warns_gets_a_note(optional):
    run = optional.write({"app.py": after_guard("kit.start()\n", "print('no kit')")}).assert_as_marked()
    assert "unbound-fallback" in [note["rule"] for note in run.notes]


def test_unchecked_uses(optional):
    mark = "  # unbound-fallback"
    run = optional.write(
        {
            "unbound.py": after_guard("def run():\n    return kit\n", "pass", mark),
            "attribute.py": after_guard("class Model(kit.Tensor): ...\n", mark=mark),
            "behind_an_option.py": after_guard(
                "def run(args):\n    if args.use_kit:\n        kit.start()\n", mark=mark
            ),
            "checked_only_elsewhere.py": after_guard(
                "def safe():\n    if kit:\n        kit.start()\ndef unsafe():\n    kit.start()\n", mark=mark
            ),
            "compat.py": after_guard("", mark=mark),
            "borrower.py": "from compat import kit\ndef run():\n    kit.start()\n",
        }
    ).assert_as_marked()
    assert "`kit` is left unbound" in run.said
    assert "`kit` is left None" in run.said


def test_a_chain_is_reported_once_at_its_last_attempt(optional):
    optional.write(
        {
            "app.py": """
            try:
                from turbo import attend
            except ImportError:
                try:
                    from kit import attend
                except ImportError:  # unbound-fallback
                    pass
            attend(1)
        """
        }
    ).assert_as_marked()


def test_an_annotation_is_a_use_unless_it_is_postponed(optional):
    code = "{}\ntry:\n    from kit import Tensor\nexcept ImportError:{}\n    pass\ndef size(x: Tensor): ...\n"
    optional.write(
        {
            "postponed.py": code.format("from __future__ import division, annotations", ""),
            "evaluated.py": code.format('"""Tools to import annotations."""', "  # unbound-fallback"),
        }
    ).assert_as_marked()


def test_a_function_that_is_handed_an_object_of_the_library(optional):
    code = """
        try:
            from kit import Tensor, attend
        except ImportError:{}
            pass
        def hook({}):
            attend(1)
    """
    optional.write(
        {
            "annotated.py": code.format("", 'x: "Tensor"'),
            "named.py": code.format("", "kit"),
            "default.py": code.format("  # unbound-fallback", "kit=None"),
        }
    ).assert_as_marked()


def test_checks_of_a_sibling_guard(optional):
    constructor = """
        try:
            import client
        except ImportError:
            client = None
        try:
            import kit
        except ImportError:{}
            {}
        class Backend:
            def __init__(self):
                if client is None:
                    raise RuntimeError("install app[kit]")
            def store(self):
                kit.start()
    """
    optional.write(
        {
            "none.py": constructor.format("", "kit = None"),
            "unbound.py": constructor.format("  # unbound-fallback", "pass"),
            "same_library.py": """
                try:
                    from kit import attend
                except ImportError:
                    attend = None
                try:
                    from kit import Tensor
                except ImportError:
                    pass
                def run():
                    if attend is None:
                        return None
                    return attend(Tensor())
            """,
        }
    ).assert_as_marked()


def test_a_class_that_offers_its_flag(optional):
    code = """
        try:
            import kit
            HAS_KIT = True
        except ImportError:{}
            HAS_KIT = False
        class Killer:
            def is_usable(self):
                return {}
            def kill(self):
                kit.start()
    """
    files = {"offers.py": code.format("", "HAS_KIT"), "hides.py": code.format("  # unbound-fallback", "True")}
    optional.write(files).assert_as_marked()


def test_one_covered_caller_does_not_cover_a_name_that_is_never_tested(optional):
    optional.write(
        {
            "gemm.py": """
                try:
                    import kit
                except ImportError:  # unbound-fallback
                    pass
                def gemm(x):
                    return kit.attend(x)
                def forward(x):
                    return gemm(x)
                def backward(x, version):
                    if version > 2:
                        return gemm(x)
            """
        }
    ).assert_as_marked()


def test_a_validator_that_insists_on_the_library(optional):
    code = """
        class Tool:
            @validator
            def validate(cls):
                try:
                    import {}
                except ImportError:
                    raise ImportError("install it")
            def run(self):
                try:
                    import kit
                except ImportError:{}
                    pass
                kit.start()
    """
    files = {"same.py": code.format("kit", ""), "other.py": code.format("client", "  # unbound-fallback")}
    optional.write(files).assert_as_marked()


def test_a_flag_that_may_keep_callers_away_covers_only_functions(optional):
    code = """
        try:
            import kit
            HAS_KIT = True
        except ImportError:{}
            HAS_KIT = False
        def choose(x):
            {}
        def attend(x):
            return kit.attend(x)
        {}
    """
    mark = "  # unbound-fallback"
    optional.write(
        {
            "selects.py": code.format("", "if HAS_KIT: return 'kit'", ""),
            "getter.py": code.format("", "return HAS_KIT", ""),
            "insists.py": code.format("", "assert HAS_KIT", ""),
            "unrelated.py": code.format(mark, "if HAS_KIT: x.size = 2", ""),
            "at_import.py": code.format(mark, "if HAS_KIT: return 'kit'", "DEFAULT = kit.Tensor"),
        }
    ).assert_as_marked()


def test_a_use_in_a_branch_that_excludes_the_guard(optional):
    code = """
        def trace_id(context):
            if context is None:
                try:
                    import kit
                    span = kit.Tensor()
                except ImportError:
                    pass
            else:
                span = context.span
                return span.id
    """
    optional.write({"trace.py": code}).assert_as_marked()
