import time

FILES = {"requirements.txt": "kit==1.0\n", "app.py": "import kit\nimport other\n"}
DECISIONS = ["pin: kit==1.0 at requirements.txt:1 wins", "unknown: other at app.py:2: nothing declares `other`"]


def test_it_logs_each_decision_and_leaves_the_report_alone(project):
    project.publish("kit==1.0", {"kit/__init__.py": ""})
    cold, warm, quiet = project.write(FILES).check("-v"), project.check("-v"), project.check()
    for line in [*DECISIONS, "wheel: reading kit-1.0-", "import: kit is kit 1.0", "cache: whole result: missed"]:
        assert line in cold.stderr
    for line in [*DECISIONS, "cache: whole result: hit"]:
        assert line in warm.stderr
    assert (cold.stdout, warm.stdout, quiet.stderr) == (quiet.stdout, quiet.stdout, "")
    assert "cache: source files: 1 hit, 1 missed" in project.write({"new.py": "import kit"}).check("-v").stderr


def test_the_log_holds_no_credential_and_no_control_character(project):
    project.publish("kit==1.0", {"kit/__init__.py": ""})
    project.write({**FILES, "a\x1b[2J\nb.py": "import other\n"})
    log = project.check("-v", "--index-url", project.index.url.replace("://", "://me:secret@")).stderr
    assert "wheel: reading" in log
    assert "secret" not in log
    assert "unknown: other at a\\x1b[2J\\nb.py:1" in log


def test_a_warm_run_without_it_needs_no_logging(project):
    project.publish("kit==1.0", {"kit/__init__.py": ""})
    project.write(FILES)
    time.sleep(2.6)  # the times of a younger file are not trusted
    cold = project.check()
    refuse = "import sys; sys.addaudithook(lambda event, about: event == 'import' and about[0] == 'logging' and 1 / 0)"
    assert project.check(before=refuse).json == cold.json
