from tests.support.history import publish_kit

GAP = "from kit import launch\n"


def test_vendored_code_comes_last_in_one_entry_with_a_line_that_excludes_it(project):
    publish_kit(project, "2.0")
    vendored = {f"app/_vendor/m{n}.py": f"import kit.gone{n}\n" for n in range(9)}
    copied = {"app/copied/LICENSE": "", "app/copied/m.py": "import kit.gone\n", "app/LICENSE": ""}
    project.write({"requirements.txt": "kit==2.0\nnot a pin\n", **vendored, **copied, "app/z.py": "import kit.gone\n"})
    run = project.check()
    assert [(each["severity"], each["vendored_folder"]) for each in run.findings] == [
        ("error", None),
        ("warning", None),
        *[("error", "app/_vendor")] * 9,
        ("error", "app/copied"),
    ]
    text = project.check("--format", "text").stdout
    assert text.count("error[missing-import]") == 3
    assert "other findings in that folder at 8 more places" in text
    assert project.check("--format", "text", "--all").stdout.count("error[missing-import]") == 11
    assert project.check("--format", "text", "app/_vendor").stdout.count("error[missing-import]") == 9

    project.write({"compatcheck.toml": text.partition("to skip it, set `")[2].partition("`")[0]})
    assert [each["vendored_folder"] for each in project.check().findings] == [None, None, "app/copied"]


def test_a_floor_that_only_one_model_misses_comes_last(project):
    publish_kit(project, "1.0", "2.0")
    models = {f"app/models/{name}/net.py": "" for name in "abc"}
    project.write({"requirements.txt": "kit>=1.0\nnot a pin\n", **models, "app/models/a/net.py": GAP})
    assert [(each["severity"], each["sole_model"]) for each in project.check().findings] == [
        ("warning", None),
        ("error", "app/models/a"),
    ]
    assert "only app/models/a uses this API" in project.check("--format", "text").stdout
    project.write({"app/models/b/net.py": GAP})
    assert [each["sole_model"] for each in project.check().findings] == [None] * 3


def test_a_model_is_also_known_by_its_modeling_file(project):
    publish_kit(project, "1.0", "2.0")
    models = {"app/zoo/a/modeling_a.py": "", "app/zoo/b/modeling.py": "", "app/zoo/c/modeling.py": ""}
    project.write({"requirements.txt": "kit>=1.0\n", **models, "app/zoo/a/layers/net.py": GAP})
    assert [each["sole_model"] for each in project.check().findings] == ["app/zoo/a"]
    project.write({"app/zoo/modeling_utils.py": GAP})
    assert [each["sole_model"] for each in project.check().findings] == [None] * 2
