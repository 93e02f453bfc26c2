"""A function whose signature is unknown is still known to exist."""

WRAPPED = {"kit/_fast.abi3.so": "", "kit/__init__.py": "from ._fast import wrap\n@wrap\ndef send(text): ...\n"}


def check(project, requirement, code):
    project.publish("kit==2.0", WRAPPED)
    return project.write({"requirements.txt": requirement, "app.py": code}).check("--all")


def test_a_handler_of_type_errors_may_be_needed(project):
    run = check(project, "kit==2.0", "import kit\ntry:\n    kit.send(1)\nexcept TypeError:\n    kit.old(1)\n")
    assert set(run.unverified) == {"kit.send", "kit.old"}


def test_a_handler_of_missing_names_is_not_reached(project):
    run = check(project, "kit==2.0", "import kit\ntry:\n    kit.send(1)\nexcept AttributeError:\n    kit.old(1)\n")
    assert set(run.unverified) == {"kit.send"}


def test_a_floor_that_lacks_it_is_a_gap(project):
    project.publish("kit==1.0", {"kit/__init__.py": ""})
    assert check(project, "kit>=1.0", "import kit\nkit.send(1)\n").places == ["app.py:2 range-gap"]


def test_its_fallback_is_obsolete(project):
    code = "try:\n    from kit import send\n    send(1)\nexcept ImportError:\n    from kit import old\n    old(1)\n"
    assert check(project, "kit>=2.0", code).noted("obsolete-fallback") == ["app.py"]
