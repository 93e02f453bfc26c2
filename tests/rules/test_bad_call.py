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
