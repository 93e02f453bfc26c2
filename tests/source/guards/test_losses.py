"""What counts as lost work, and who is expected to miss it."""

MARK = "  # silent-fallback"


def test_a_search_for_objects_of_a_missing_class_loses_nothing(required):
    code = """
        def attach(model):
            try:
                from kit import Tensor
            except ImportError:{}
                return
            found = next(part for part in model.parts if isinstance(part, Tensor))
            setattr(found, "scale", {})
    """
    required.write({"seeks.py": code.format("", 2), "makes.py": code.format(MARK, "Tensor()")}).assert_as_marked()


def test_an_option_loses_nothing_if_the_flag_only_leads_to_objects_of_a_missing_class(optional):
    code = """
        try:
            from kit import Tensor
            HAS_KIT = True
        except ImportError:{}
            HAS_KIT = False
        def store(parts, use_store):
            if use_store and HAS_KIT:
                for part in parts:
                    if not {}:
                        continue
                    part.save()
    """
    files = {"seeks.py": code.format("", "isinstance(part, Tensor)"), "works.py": code.format(MARK, "part.saved")}
    optional.write(files).assert_as_marked()


def test_other_work_shares_nothing_with_the_work_of_the_library(optional):
    code = """
        import os
        def load():
            import kit
        def track(folder, logs):
            try:
                import kit
                {}
                kit.start(folder)
            except ImportError:{}
                pass
    """
    optional.write(
        {
            "prepares.py": code.format("os.makedirs(folder)", ""),
            "warms_up.py": code.format("load()", ""),
            "unrelated.py": code.format("os.makedirs(logs)", MARK),
        }
    ).assert_as_marked()


def test_what_only_registers_tries_out_or_marks(required):
    code = """
        import copyreg
        def set_up(layer, show):
            try:
                import kit
                {}
            except ImportError:{}
                return
            {}
    """
    required.write(
        {
            "registers.py": code.format("copyreg.pickle(kit.attend, show)", "", ""),
            "tries.py": code.format("_ = kit.attend(1)", "", ""),
            "marks.py": code.format("", "", "layer.is_fused = True"),
            "patches.py": code.format("", MARK, "layer.attend = kit.attend"),
        }
    ).assert_as_marked()


def test_a_result_that_is_made_from_the_input_through_variables(required):
    required.write(
        {
            "convert.py": """
                import logging
                def convert(tokenizer):
                    try:
                        import kit
                        backend = kit.attend(tokenizer.vocabulary)
                        fast = kit.attend(backend)
                        logging.info("converted the tokenizer")
                        return fast
                    except Exception:  # silent-fallback
                        return tokenizer
                print(convert(None))
            """
        }
    ).assert_as_marked()


def test_a_returned_reason_or_flag_tells_the_caller_that_reads_it(required):
    reason = """
        def start():
            try:
                import kit
            except ImportError:{}
                return "kit is not installed"
            kit.start()
        {}
    """
    flag = """
        def start():
            try:
                import kit
                kit.start()
                started = True
            except Exception:{}
                started = False
            return started
        {}
    """
    files = {}
    for name, code in {"reason": reason, "flag": flag}.items():
        files |= {f"{name}_read.py": code.format("", "print(start())"), f"{name}.py": code.format(MARK, "start()")}
    required.write(files).assert_as_marked()


def test_only_a_comment_on_the_imports_or_the_handler_explains_a_guard(required):
    code = """
        try:
            {}
            import kit
            {}
            kit.install()
        except ImportError:{}
            pass
    """
    comment = "# older versions lack it"
    files = {"explained.py": code.format(comment, "", ""), "about_work.py": code.format("", comment, MARK)}
    required.write(files).assert_as_marked()


def test_a_hidden_patch_of_a_library_that_another_platform_requires(project):
    code = "try:\n    import kit\n    {}\nexcept {}:{}\n    pass\n"
    project.write(
        {
            "pyproject.toml": """
                [project]
                name = "app"
                version = "1"
                dependencies = ['kit==1.0; sys_platform == "plan9"']
            """,
            "hidden.py": code.format("kit.attend = abs", "Exception", MARK),
            "narrow.py": code.format("kit.attend = abs", "ImportError", ""),
            "work.py": code.format("kit.install()", "Exception", ""),
        }
    ).assert_as_marked()


def test_a_class_that_is_named_for_the_library_and_skips_its_work(optional):
    code = """
        try:
            from kit import install
        except ImportError:{}
            install = None
        def _install():
            if install is not None:
                install()
        class {}:
            {}
            def start(self):
                _install()
    """
    optional.write(
        {
            "engine.py": code.format(MARK, "KitEngine", ""),
            "general.py": code.format("", "Engine", ""),
            "namespace.py": code.format("", "PatchKit", "@classmethod"),
            "constructor.py": """
                class KitTransform:
                    def __init__(self):
                        try:
                            import kit
                            kit.start()
                        except ImportError:  # silent-fallback
                            pass
            """,
        }
    ).assert_as_marked()


def test_a_clean_up_under_an_option_loses_nothing(optional):
    code = """
        try:
            import kit
        except ImportError:{}
            kit = None
        def run(args):
            if args.use_kit and kit is not None:
                args.pool.{}()
                print("done")
    """
    optional.write(
        {"stops.py": code.format("", "shutdown"), "starts.py": code.format(MARK, "start")}
    ).assert_as_marked()


def test_a_call_of_a_result_is_named_by_its_first_call(required):
    code = "try:\n    import kit\n    kit.start('hook')(print)\nexcept Exception:\n    pass\n"
    assert required.write({"app.py": code}).check().findings[0]["message"].startswith("`kit.start()` is skipped")


def test_a_general_option_around_a_mere_look_up_loses_nothing(required):
    code = """
        def find(config):
            if config.enabled:
                try:
                    import kit
                    folder = str(kit.__file__)
                except Exception:
                    pass
        def watch(config):
            if config.enabled:
                watch_requests()
        def count(config):
            if config.enabled:
                count_requests()
    """
    assert required.write({"app.py": code}).check().findings == []


def test_a_probe_for_instances_of_a_dropped_class_is_no_dead_guard(required):
    code = """
        import kit
        def unwrap(node):
            if hasattr(kit, "Index") and isinstance(node, kit.Index):
                node = node.value
            if hasattr(kit, "Range"):
                if isinstance(node, kit.Range):
                    node.close()
            if hasattr(kit, "tag") and isinstance(node, kit.Tensor):  # dead-guard
                kit.tag(node)
    """
    required.write({"app.py": code}).assert_as_marked()


def test_to_register_the_name_of_a_library_only_records_that_it_is_there(required):
    code = """
        from registry import features
        try:
            import kit
            features.register({})
        except ImportError:{}
            pass
    """
    files = {"records.py": code.format("'kit'", ""), "works.py": code.format("'kit', kit.Tensor()", MARK)}
    required.write({**files, "registry.py": "features = make()"}).assert_as_marked()
