import pytest

from tests.support.history import publish_kit


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("kit.start(name='job')", id="a keyword that it takes"),
        pytest.param("kit.start(*names, **options)", id="arguments that can't be counted"),
        pytest.param(
            "try:\n    kit.start('job', now=True)\nexcept TypeError:\n    kit.start('job')",
            id="one signature and then another",
        ),
        pytest.param("kit.start = print\nkit.start('job', end='')", id="the project replaces it"),
        pytest.param("kit.start(\n    'job',\n    now=True,  # bad-call\n)", id="fires at the keyword"),
        pytest.param("kit.start(\n    'job',\n    'more',  # bad-call\n)", id="fires at the surplus argument"),
        pytest.param(
            "try:\n    kit.start('job', now=True)  # bad-call\nexcept Exception:\n    pass",
            id="fires under a handler that hides it",
        ),
    ],
)
def test_calls(project, source):
    publish_kit(project, "1.0")
    project.write({"requirements.txt": "kit==1.0", "app.py": f"import kit\n{source}"}).assert_as_marked()


@pytest.mark.parametrize(
    ("pin", "keyword", "advice"),
    [
        ("kit==1.0", "now", "raise the pin to 2.0, the first release that takes this call"),
        ("kit>=1.0", "now", "raise the floor to 2.0, the first release that takes this call"),
        ("kit==1.0", "never", "no release of kit was found that takes this call"),
    ],
)
def test_the_advice_is_about_the_call_and_not_the_callable(project, pin, keyword, advice):
    publish_kit(project, "1.0")
    project.publish("kit==2.0", {"kit/__init__.py": "def start(name, now=False): ...\n"})
    run = project.write({"requirements.txt": pin, "app.py": f"import kit\nkit.start('job', {keyword}=True)"}).check()
    assert advice in run.said
