def silent_notes(run):
    return sorted(note["path"] for note in run.notes if note["rule"] == "silent-fallback")


def test_a_handler_that_leaves_a_trace_is_not_silent(required):
    traces = [
        "raise",
        "raise RuntimeError('no hooks') from error",
        "sys.exit(1)",
        "warnings.warn('no hooks')",
        "print('no hooks')",
        "sys.stderr.write('no hooks')",
        "logger.info('no hooks')",
        "logger.log(logging.WARNING, 'no hooks')",
        "failures.append(error)",
    ]
    guard = "try:\n    from kit import install\n    install()\nexcept ImportError as error:\n    {}\n"
    required.write({f"trace_{number}.py": guard.format(trace) for number, trace in enumerate(traces)})
    assert silent_notes(required.assert_as_marked()) == []


def test_an_equivalent_loses_nothing(required):
    required.write(
        {
            "other_import.py": """
            try:
                from kit import attend
            except ImportError:
                from kit import start as attend
            attend(1)
        """,
            "own_implementation.py": """
            try:
                from kit import attend, install
                install()
            except ImportError:
                def attend(x):
                    return x * 2
        """,
            "earlier_binding.py": """
            def attend(x):
                return x * 2
            try:
                from kit import attend
            except ImportError:
                pass
            attend(1)
        """,
            "later_binding.py": """
            try:
                from kit import attend
            except ImportError:
                attend = None
            if attend is None:
                attend = abs
            attend(1)
        """,
            "fall_through.py": """
            def stop(process):
                try:
                    import kit
                    kit.start(process)
                    return
                except ImportError:
                    pass
                process.terminate()
        """,
            "flag_picks_another_way.py": """
            try:
                import kit
            except ImportError:
                kit = None
            def run(job):
                if kit is not None:
                    kit.start(job)
                else:
                    job.run()
        """,
        }
    )
    assert silent_notes(required.assert_as_marked()) == []


def test_a_probe_loses_nothing(required):
    required.write(
        {
            "availability.py": """
            def has_kit():
                try:
                    import kit
                    kit.start()
                    return True
                except Exception:
                    return False
        """,
            "type_test.py": """
            try:
                from kit import Tensor
            except ImportError:
                Tensor = None
            def save(args, value):
                if args.use_cache and Tensor is not None and isinstance(value, Tensor):
                    value.detach()
        """,
            "registration.py": """
            ARRAY_TYPES = [list]
            try:
                import kit
                ARRAY_TYPES.append(kit.Tensor)
            except ImportError:
                pass
        """,
            "default_value.py": """
            def describe():
                try:
                    import kit
                    name = kit.start()
                except ImportError:
                    name = "unknown"
                return name
        """,
        }
    )
    assert silent_notes(required.assert_as_marked()) == []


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


def test_small_losses_are_notes(required):
    required.write(
        {
            "log_filter.py": """
            import warnings
            try:
                from kit import Tensor
                warnings.simplefilter("ignore", Tensor)
            except ImportError:
                pass
        """,
            "tests/helpers.py": "try:\n    import kit\n    kit.install()\nexcept ImportError:\n    pass\n",
            "undeclared_library.py": """
            try:
                import turbo
                turbo.install()
            except ImportError:
                pass
        """,
            "known_to_be_absent.py": """
            def patch():
                try:
                    from kit import Tensor
                except ImportError:
                    return  # older versions have nothing to patch
                Tensor.save = print
        """,
        }
    )
    assert silent_notes(required.assert_as_marked()) == [
        "known_to_be_absent.py",
        "log_filter.py",
        "tests/helpers.py",
        "undeclared_library.py",
    ]


def test_skipped_work_of_a_required_library(required):
    run = required.write(
        {
            "debug_log.py": """
            try:
                from kit import install
                install()
            except ImportError as error:  # silent-fallback
                logger.debug("no hooks: %s", error)
        """,
            "passes_on_other_errors.py": """
            try:
                import kit
            except ValueError:
                raise
            except ModuleNotFoundError as error:  # silent-fallback
                if error.name != "kit":
                    raise
            else:
                kit.install()
        """,
            "aliased_classes.py": """
            from contextlib import suppress
            ERRORS = (OSError, ImportError)
            with suppress(*ERRORS):  # silent-fallback
                import kit
                kit.Tensor.save = print
        """,
            "return_past_the_work.py": """
            def names():
                try:
                    from kit import start
                except* ImportError:
                    raise
                try:
                    from kit import attend
                except ImportError:  # silent-fallback
                    return []
                return attend(start)
        """,
            "empty_stub.py": """
            try:
                from kit import install
            except ImportError:  # silent-fallback
                def install():
                    pass
            install()
        """,
        }
    ).assert_as_marked()
    assert "`install()` is skipped without a trace" in run.said
    assert "the patch of `kit.Tensor.save` is skipped" in run.said


def test_other_work_that_is_skipped_along_with_an_optional_import(optional):
    run = optional.write(
        {
            "app.py": """
            def load(registry):
                try:
                    import kit
                    registry.unlock()
                    kit.install()
                except ImportError:  # silent-fallback
                    pass
        """
        }
    ).assert_as_marked()
    assert "`registry.unlock()` is skipped" in run.said


def test_every_form_of_gate_is_named(optional):
    tests = {
        "profile": "self.args.profile",
        "enable_hooks": "getattr(args, 'enable_hooks', False)",
        "tracing": "config['tracing']",
        "APP_HOOKS": "os.environ.get('APP_HOOKS', '0').lower() in ('1', 'true')",
        "APP_TRACE": "os.getenv('APP_TRACE')",
        "backend": "ready and cfg.backend == 'fast'",
        "replay": "wanted",
        "fused": "fused",
    }
    guard = """
        import os
        def run(self, args, config, cfg, ready, fused=False):
            wanted = args.replay != "disabled"
            if {}:
                try:
                    from kit import install
                    install()
                except ImportError:  # silent-fallback
                    pass
    """
    run = optional.write({f"{gate}.py": guard.format(test) for gate, test in tests.items()}).assert_as_marked()
    assert {finding["path"]: finding["gate"] for finding in run.findings} == {f"{gate}.py": gate for gate in tests}


def test_a_test_that_asks_for_nothing_is_no_gate(optional):
    tests = ["not args.quiet", "args.device == 'npu'", "os.getenv('OFF') != '1'", "args.use_x or ready", "ready"]
    guard = """
        def run(args, ready):
            if {}:
                try:
                    from kit import install
                    install()
                except ImportError:
                    pass
    """
    optional.write({f"test{number}.py": guard.format(test) for number, test in enumerate(tests)})
    assert len(silent_notes(optional.assert_as_marked())) == len(tests)


def test_ways_to_overrule_an_option(optional):
    run = optional.write(
        {
            "early_return.py": """
            def set_up(config):
                if not config.use_a:
                    return
                try:
                    from kit import install
                except ImportError:  # silent-fallback
                    return
                install()
        """,
            "switched_off.py": """
            def prepare(args):
                try:
                    import kit
                except ImportError:  # silent-fallback
                    args.use_b = False
        """,
            "switched_off_by_flag.py": """
            try:
                import kit
            except ImportError:  # silent-fallback
                kit = None
            def prepare(args):
                if kit is None:
                    args.use_c = False
        """,
            "same_as_off.py": """
            def forward(config, x):
                if config.use_d:
                    try:
                        from kit import attend
                        return attend(x)
                    except ImportError:  # silent-fallback
                        pass
                return slow(x)
        """,
            "import_for_its_effect.py": """
            def prepare(args):
                if args.use_e:
                    try:
                        import kit
                    except ImportError:  # silent-fallback
                        pass
        """,
            "gate_around_flag.py": """
            try:
                from kit import attend
            except ImportError:  # silent-fallback
                attend = None
            def forward(config, x):
                if config.use_g:
                    if attend is not None:
                        return attend(x)
                return slow(x)
            """,
            "gate_within_flag.py": """
            try:
                import kit
            except ImportError:  # silent-fallback
                kit = None
            def prepare(config):
                if kit is None:
                    return
                if config.use_h:
                    kit.install()
            """,
            "gate_within_attempt.py": """
            def prepare(config):
                try:
                    import kit
                    if config.use_i:
                        kit.install()
                except ImportError:  # silent-fallback
                    pass
            """,
            "flag_beside_an_equivalent.py": """
            try:
                from kit import attend
                HAS_KIT = True
            except ImportError:  # silent-fallback
                attend, HAS_KIT = abs, False
            fast = config.use_j and HAS_KIT
            """,
            "attribute_flag.py": """
            class Model:
                def __init__(self):
                    try:
                        from kit import attend
                        self.attend = attend
                    except ImportError:  # silent-fallback
                        self.attend = None
                def forward(self, x):
                    if self.config.use_f and self.attend:
                        return self.attend(x)
                    return x
        """,
        }
    ).assert_as_marked()
    assert sorted(finding["gate"] for finding in run.findings) == [f"use_{letter}" for letter in "abcdefghij"]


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


def test_the_text_shows_where_the_option_is_tested(optional):
    flag = "try:\n    import kit\nexcept ImportError:\n    kit = None\n"
    optional.write({"app.py": flag + "if kit and args.use_kit:\n    kit.start()\n"})
    lines = optional.check("--format", "text").stdout.splitlines()
    tested = next(number for number, line in enumerate(lines) if "if kit and" in line)
    assert lines[tested + 1].index("^^^^^^^ asks for it") == lines[tested].index("use_kit")
