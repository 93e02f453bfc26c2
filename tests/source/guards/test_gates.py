"""The option that asks for a feature, and the ways in which a fallback overrules it."""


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
    assert len(optional.assert_as_marked().noted("silent-fallback")) == len(tests)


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


def test_the_text_shows_where_the_option_is_tested(optional):
    flag = "try:\n    import kit\nexcept ImportError:\n    kit = None\n"
    optional.write({"app.py": flag + "if kit and args.use_kit:\n    kit.start()\n"})
    lines = optional.check("--format", "text").stdout.splitlines()
    tested = next(number for number, line in enumerate(lines) if "if kit and" in line)
    assert lines[tested + 1].index("^^^^^^^ asks for it") == lines[tested].index("use_kit")


def test_options_are_found_by_where_their_values_come_from(optional):
    code = """
        import os
        try:
            import kit
        except ImportError:{}
            kit = None
        class Job:
            def __init__(self, files=None, record=True, **extra):
                self._files, self._record, self._audit = files, record, extra.get("audit", False)
                self._started = False
            def run(self, seed=None):
                self._started = True
                seed_others(seed)
                if {} and kit:
                    kit.start({})
    """
    gates = {"files": ("self._files", "self._files"), "record": ("self._record", ""), "audit": ("self._audit", "")}
    others = [
        ("self._started", ""),
        ("self._files", ""),
        ("seed is not None", "seed"),
        ("os.getenv('APP_KIT', '1') != '0'", ""),
        ("os.getenv('JOB_ID')", ""),
    ]
    files = {f"{gate}.py": code.format("  # silent-fallback", *parts) for gate, parts in gates.items()}
    files |= {f"other{number}.py": code.format("", *parts) for number, parts in enumerate(others)}
    run = optional.write(files).assert_as_marked()
    assert {finding["path"]: finding["gate"] for finding in run.findings} == {f"{gate}.py": gate for gate in gates}


def test_an_option_whose_other_work_runs_is_not_called_ignored(optional):
    code = """
        def run(args):
            if args.{}:
                count_requests()
                try:
                    import kit
                    kit.install()
                except ImportError:{}
                    pass
    """
    files = {"general.py": code.format("use_metrics", ""), "named.py": code.format("use_kit", "  # silent-fallback")}
    run = optional.write(files).assert_as_marked()
    assert run.findings[0]["message"] == "`use_kit` silently loses part of its effect when `kit` is missing"


def test_a_computed_answer_describes_the_situation(optional):
    code = """
        def is_first():
            try:
                import kit
                return kit.start() == 0
            except ImportError:
                return False
        def send(flush=False):
            if flush and is_first():
                drain()
    """
    optional.write({"app.py": code}).assert_as_marked()


def test_an_option_with_its_main_job_elsewhere_asks_for_no_library(optional):
    guard = """
        def report(args):
            if args.{}:
                try:
                    import kit
                except ImportError:{}
                    return
                kit.start()
    """
    jobs = "def {}(args):\n    if args.sync:\n        push()\n    if args.use_kit:\n        pull()\n"
    files = {"a.py": guard.format("sync", ""), "b.py": guard.format("use_kit", "  # silent-fallback")}
    run = optional.write({**files, "jobs.py": jobs.format("first") + jobs.format("second")}).assert_as_marked()
    assert "loses part of its effect" in run.said


def test_a_stored_argument_that_the_handler_overwrites(optional):
    code = """
        class Monitor:
            def __init__(self, contention=None):
                self.contention = {}
                if self.contention:
                    try:
                        import kit
                    except ImportError:{}
                        self.contention = False
    """
    files = {"asked.py": code.format("contention", "  # silent-fallback"), "probe.py": code.format("True", "")}
    assert [finding["gate"] for finding in optional.write(files).assert_as_marked().findings] == ["contention"]


def test_a_field_that_only_the_skipped_work_uses(optional):
    code = """
        from dataclasses import dataclass
        try:
            import kit
        except ImportError:{}
            kit = None
        {}
        class Task:
            files: tuple = ()
            def store(self):
                if kit is None or not self.files:
                    return
                kit.start(self.files)
    """
    files = {"field.py": code.format("  # silent-fallback", "@dataclass"), "constant.py": code.format("", "")}
    optional.write(files).assert_as_marked()


def test_the_conditions_of_a_fast_path_are_no_gates(optional):
    code = """
        try:
            from kit import attend
        except ImportError:{}
            attend = None
        def forward(config, x):
            if attend is not None and {}:
                return attend(x)
            return x @ x
    """
    cases = "x.is_cuda and x.ndim == 2 and "
    optional.write(
        {
            "cases.py": code.format("", cases + "config.use_bias"),
            "zero.py": code.format("", "config.dropout == 0.0"),
            "asked.py": code.format("  # silent-fallback", cases + "config.use_bias and config.use_kit"),
        }
    ).assert_as_marked()


def test_an_option_of_a_test_is_no_gate_for_the_project(optional):
    guard = "try:\n    import kit\nexcept ImportError:\n    kit = None\n"
    test = "from compat import kit\ndef test_run(use_kit):\n    if use_kit and kit is not None:\n        kit.start()\n"
    assert optional.write({"compat.py": guard, "test_run.py": test}).assert_as_marked().findings == []
