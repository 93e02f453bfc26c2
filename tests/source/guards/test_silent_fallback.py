"""Which fallbacks lose something without a trace."""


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
    assert required.assert_as_marked().noted("silent-fallback") == []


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
    assert required.assert_as_marked().noted("silent-fallback") == []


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
    assert required.assert_as_marked().noted("silent-fallback") == []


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
    assert required.assert_as_marked().noted("silent-fallback") == [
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


def test_trials_and_clean_ups_lose_nothing(required):
    attempt = "    try:\n        import kit\n        {}\n    except Exception:\n        pass\n"
    functions = {
        "keeps_order": "kit.start(seen)\n        seen = seen == [1]",
        "tear_down": "kit.start(None)",
        "finish": "kit.attend = ORIGINAL['attend']",
        "teach": "ENCODERS.define(kit.Tensor, lambda tensor: [])",
    }
    required.write({f"{name}.py": f"def {name}(seen):\n" + attempt.format(code) for name, code in functions.items()})
    assert required.assert_as_marked().noted("silent-fallback") == []


def test_returning_the_input_skips_the_work(required):
    code = """
        def tuned(model):
            try:
                import kit
            except ImportError:  # silent-fallback
                return model
            return kit.attend(model)
    """
    required.write({"app.py": code}).assert_as_marked()
