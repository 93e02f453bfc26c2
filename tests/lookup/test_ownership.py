"""Which wheel an import belongs to."""

from tests.support.history import publish_kit


def test_a_distribution_is_never_guessed_from_an_import(project):
    publish_kit(project, "1.0")
    run = project.write({"app.py": "from kit import launch"}).assert_as_marked()
    assert run.unverified == {"kit.launch": "nothing declares `kit`"}
    assert project.index.requests == []
    assert 'with = ["DISTRIBUTION==VERSION"]' in project.check("--format", "text").stdout


def test_an_unchecked_library_is_counted_and_never_fetched(project):
    project.write({"requirements.txt": "vendor-ops==1.0", "app.py": "from vendor_ops import fuse"})
    run = project.assert_as_marked("--unchecked", "Vendor_Ops")
    assert (list(run.unverified), run.json["summary"]["unknown"]) == (["vendor_ops.fuse"], 1)
    assert project.index.requests == []


def test_a_pin_that_nothing_imports_may_be_missing(project):
    publish_kit(project, "1.0")
    project.write({"requirements.txt": "kit==1.0\nlinter==1.0", "app.py": "import kit"}).assert_as_marked()


def test_a_meta_package_whose_part_is_missing_proves_nothing(project):
    project.publish("kit==1.0", {"kit_cli.py": ""}, requires=["kit-core"])
    run = project.write({"requirements.txt": "kit==1.0", "app.py": "import kit"}).assert_as_marked()
    assert "kit" in run.unverified


def test_the_parts_of_a_namespace_are_not_rival_builds(project):
    for part in ("disk", "queue"):
        project.publish(f"cloud-{part}==1.0", {"cloud/__init__.py": "", f"cloud/{part}/__init__.py": "here = 1"})
    app = """
    from cloud.disk import here
    from cloud.queue import here
    from cloud.queue import gone  # missing-import
    """
    run = project.write({"requirements.txt": "cloud-disk==1.0\ncloud-queue==1.0", "app.py": app}).assert_as_marked()
    assert run.findings[0]["distribution"] == "cloud-queue"


def test_another_part_of_a_namespace_is_undeclared(project):
    project.publish("cloud-disk==1.0", {"cloud/disk/__init__.py": ""})
    run = project.write(
        {"requirements.txt": "cloud-disk==1.0", "app.py": "from cloud import disk, queue"}
    ).assert_as_marked()
    assert run.unverified == {"cloud.queue": "nothing declares `cloud.queue`"}


def test_the_wheel_that_lists_it_wins_whatever_its_name(project):
    project.publish("outer==1.0", {"outer.py": ""}, requires=["py-soup"])
    project.publish("py-soup==1.0", {"broth/__init__.py": ""})
    app = "from broth import gone  # missing-import"
    run = project.write({"requirements.txt": "outer==1.0", "app.py": app}).assert_as_marked()
    assert "nothing pins py-soup, and a fresh install gets 1.0" in run.said


def test_a_top_level_name_that_the_wheel_has_dropped(project):
    project.publish("kit==2.0", {"kit_core/__init__.py": ""})
    files = {"requirements.txt": "kit==2.0", "app.py": "import kit  # missing-import\nimport old  # missing-import"}
    project.write({**files, "compatcheck.toml": 'import-names = {old = "kit"}'}).assert_as_marked()


def test_a_pin_that_cannot_be_had_is_reported_once_it_is_imported(project):
    files = {"requirements.txt": "PyYAML==1.0  # unresolved-pin", "app.py": "import yaml\nyaml.load('')"}
    assert set(project.write(files).assert_as_marked().unverified) == {"yaml", "yaml.load"}


def test_what_the_project_patches_in_is_not_missing(project):
    project.publish("kit==1.0", {"kit/__init__.py": "from .net import Client", "kit/net.py": "class Client: ..."})
    files = {
        "requirements.txt": "kit==1.0",
        "patch.py": "import kit.net\nkit.extra = 1\nkit.net.Client.retry = print",
        "app.py": "import kit\nprint(kit.extra, kit.Client.retry)\nkit.other  # missing-attribute",
    }
    assert "the project sets" in project.write(files).assert_as_marked().unverified["kit.extra"]


def test_uses_of_a_name_that_failed_to_import_are_not_reported_again(project):
    publish_kit(project, "1.0")
    app = "import kit\nfrom kit import launch  # missing-import\nlaunch.now()\nkit.start('job')"
    summary = project.write({"requirements.txt": "kit==1.0", "app.py": app}).assert_as_marked().json["summary"]
    assert (summary["present"], summary["absent"], summary["unknown"]) == (2, 1, 0)


def test_the_build_tool_of_a_setup_script_is_no_unverified_library(project):
    files = {"setup.py": "import setuptools\nsetuptools.setup(name='app')", "app.py": "from setuptools import Command"}
    assert list(project.write(files).assert_as_marked().unverified) == ["setuptools.Command"]


def test_pins_that_no_index_knows_are_one_entry(project):
    project.write({"requirements.txt": "alpha\nbeta\ngamma", "app.py": "import alpha, beta, gamma"})
    said = project.check("--format", "text").stdout
    assert said.count("[unresolved-pin]") == 1
    assert "requirements.txt:3  `gamma`" in said
    assert 'extra-index-url = ["URL"]' in said


def test_an_unverified_plug_in_may_add_attributes_in_the_file_that_imports_it(project):
    publish_kit(project, "1.0")
    files = {"npu.py": "import kit, kit_npu\nkit.npu", "app.py": "import kit, turbo\nkit.npu  # missing-attribute"}
    assert (
        "kit_npu" in project.write({"requirements.txt": "kit==1.0", **files}).assert_as_marked().unverified["kit.npu"]
    )


def test_a_module_in_a_folder_that_a_pth_file_adds_is_unverified(project):
    project.publish("kit==1.0", {"kit.pth": "vendor/a/b/c", "vendor/a/b/c/kit.abi3.so": "", "vendor/x.py": ""})
    run = project.write({"requirements.txt": "kit==1.0", "app.py": "from kit import start"}).assert_as_marked()
    assert ".pth" in run.unverified["kit.start"]
