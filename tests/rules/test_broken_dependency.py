import pytest


@pytest.fixture(autouse=True)
def wheels(project):
    web = {"web/__init__.py": "from .app import App", "web/app.py": "import os\nfrom tools import quote\nApp = quote"}
    project.publish("web==1.0", web, requires=["tools>=2"])
    project.publish("web==0.9", web, requires=["tools<3"])
    project.publish("tools==2.0", {"tools/__init__.py": "def quote(): ..."})
    project.publish("tools==3.0", {"tools/__init__.py": ""})


@pytest.mark.parametrize("pins", ["web==1.0\ntools==2.0", "web==0.9", "web==1.0\n-c constraints.txt"])
def test_wheels_that_fit(project, pins):
    project.write({"requirements.txt": pins, "constraints.txt": "tools<3", "app.py": "import web"}).assert_as_marked()


def test_shows_the_chain_and_the_pin_that_mends_it(project):
    app = "from web import App  # broken-dependency\nApp()"
    said = project.write({"requirements.txt": "web==1.0", "app.py": app}).assert_as_marked().said
    assert "web 1.0 needs `tools.quote`, which tools 3.0 lacks" in said
    assert "nothing pins tools, and a fresh install gets 3.0" in said
    assert "web/app.py:2: from tools import quote" in said
    assert "`tools<=2.0`" in said


def test_behind_a_guard_it_names_the_lost_option_and_nothing_else_fires(project):
    app = """
    def serve(args):
        if args.use_web:
            try:
                from web import App  # broken-dependency

                App()
            except ImportError:
                pass
    """
    run = project.write({"requirements.txt": "web==1.0", "app.py": app}).assert_as_marked()
    assert "`use_web` can't work" in run.said
