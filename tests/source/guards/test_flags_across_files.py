"""A guard's flag is judged by what every file makes of it."""


def test_an_option_that_is_checked_anywhere_is_not_overruled(optional):
    optional.write(
        {
            "compat.py": """
            try:
                from kit import attend
                HAS_KIT = True
            except ImportError:
                HAS_KIT = False
            def forward(config, x):
                return attend(x) if config.use_fast and HAS_KIT else x
        """,
            "arguments.py": """
            import compat
            def validate(config):
                if config.use_fast and not compat.HAS_KIT:
                    raise ValueError("use_fast needs kit")
        """,
        }
    ).assert_as_marked()


def test_flags_are_followed_across_files(optional):
    flag = "try:\n    import kit\n    HAS_{0} = True\nexcept ImportError:  # silent-fallback\n    HAS_{0} = False\n"
    use = "{}\ndef run(config):\n    if config.use_{} and {}:\n        work()\n"
    run = optional.write(
        {
            "pkg/__init__.py": "from .a import HAS_A as A_WORKS\nfrom .b import *\n",
            **{f"pkg/{letter}.py": flag.format(letter.upper()) for letter in "abc"},
            "pkg/d.py": """
            def is_kit_available():
                try:
                    import kit
                except ImportError:  # silent-fallback
                    return False
                return True
        """,
            "re_export.py": use.format("from pkg import A_WORKS", "a", "A_WORKS"),
            "star.py": use.format("from pkg import *", "b", "HAS_B"),
            "module.py": use.format("import pkg.c", "c", "pkg.c.HAS_C"),
            "helper.py": use.format("from pkg.d import is_kit_available", "d", "is_kit_available()"),
        }
    ).assert_as_marked()
    assert {finding["path"]: finding["gate"] for finding in run.findings} == {f"pkg/{x}.py": f"use_{x}" for x in "abcd"}


def test_an_edit_of_the_importing_file_reaches_a_cached_judgement(optional):
    flag = "try:\n    import kit\nexcept ImportError:\n    kit = None\n"
    optional.write({"compat.py": flag, "app.py": "from compat import kit\nprint(kit is None)\n"}).assert_as_marked()
    optional.write({"app.py": "from compat import kit\nif args.use_kit and kit:\n    kit.start()\n"})
    assert optional.check().places == ["compat.py:3 silent-fallback"]


def test_a_placeholder_is_followed_to_its_use_in_another_file(optional):
    guard = "try:\n    from kit import Tensor\nexcept ImportError:{}\n    Tensor = None\n"
    optional.write(
        {
            "bare.py": guard.format("  # unbound-fallback"),
            "user.py": "import bare\nclass Mine(bare.Tensor): ...\n",
            "tested.py": guard.format(""),
            "careful.py": "from tested import Tensor\ndef make():\n    return Tensor() if Tensor else None\n",
            "replaced.py": guard.format(""),
            "other_source.py": "from replaced import Tensor\nTensor = list\nTensor()\n",
        }
    ).assert_as_marked()


def test_a_helper_that_raises_in_another_file_makes_the_fallback_loud(optional):
    compat = """
        try:
            import kit
        except ImportError:
            kit = None
        def need_kit():
            if kit is None:
                raise RuntimeError("install kit")
    """
    app = "from compat import kit, need_kit\ndef run():\n    need_kit()\n    kit.start()\n"
    optional.write({"compat.py": compat, "app.py": app}).assert_as_marked()
