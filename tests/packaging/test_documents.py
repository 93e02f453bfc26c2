"""What the README and the docs tell people to paste or run."""

import re
import shutil
import subprocess
import sys

import pytest

from compatcheck.registry import load_rules
from compatcheck.settings.keys import KEYS
from compatcheck.settings.loading import load_settings


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_example_prints_what_the_readme_shows(project, checkout):
    example = shutil.copytree(checkout / "examples/magic-send", project.root / "example")
    subprocess.run([sys.executable, "-m", "examples.build_stand_ins", example], cwd=checkout, check=True)
    run = project.command("check", cwd=example)
    assert run.code == 1
    checked, reviewed, upgraded = blocks(checkout / "README.md", "text")
    assert checked in run.stdout
    assert set(upgraded.splitlines()) <= set(project.command("upgrade", cwd=example).stdout.splitlines())

    history = project.scratch / "history"
    subprocess.run([sys.executable, "-m", "examples.make_history", example, history], cwd=checkout, check=True)
    comment = project.command("check", "--since", "HEAD~1", "--format", "markdown", cwd=history).stdout
    assert set(reviewed.splitlines()) <= set(comment.splitlines())


def test_the_settings_page_has_every_key_and_valid_samples(tmp_path, checkout):
    page = checkout / "docs/settings.md"
    assert [key for key in KEYS if not re.search(f"`(--)?{key}`", page.read_text())] == []
    for language, name in (("ini", "setup.cfg"), ("toml", "pyproject.toml")):
        (tmp_path / name).write_text(blocks(page, language)[0])
        settings = load_settings(tmp_path, {})
        assert (settings.settings_files, list(settings.per_file_ignores)) == ((str(tmp_path / name),), ["tests/**"])


def test_links_lead_somewhere_and_the_readme_lists_every_page(checkout):
    pages = sorted((checkout / "docs").glob("*.md"))
    readme = checkout / "README.md"
    links = [(page, link) for page in (readme, *pages) for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert [page.name for page in pages if (readme, f"docs/{page.name}") not in links] == []


def test_links_to_a_heading_find_it(checkout):
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    pages = [checkout / "README.md", *(checkout / "docs").glob("*.md")]
    links = [(page, *link) for page in pages for link in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text())]
    assert links
    assert [link for page, *link in links if link[1] not in anchors(page.parent / (link[0] or page.name))] == []


def test_the_rules_page_lists_every_rule(checkout):
    listed = re.findall(r"^\| \[`([\w-]+)`\]", (checkout / "docs/rules.md").read_text(), re.MULTILINE)
    assert sorted(listed) == list(load_rules())


def test_the_documented_rule_works_when_built_as_the_page_says(project, checkout, offline_pip):
    page, source, site = checkout / "docs/writing-a-rule.md", project.scratch / "team", project.scratch / "site"
    source.mkdir()
    (source / "team_rules.py").write_text(blocks(page, "python team_rules.py")[0])
    (source / "pyproject.toml").write_text(blocks(page, "toml")[0])
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", site, source]
    subprocess.run(install, check=True, env=project.environment(**offline_pip))

    project.publish("kit==1.0", {"kit/__init__.py": "__version__ = '1.0'\n", "kit/_core.py": ""})
    project.write({"requirements.txt": "kit==1.0", "app.py": "from kit import __version__\nimport kit._core"})
    run = project.check("--format", "sarif", env={"PYTHONPATH": str(site)})
    assert [result["message"]["text"] for result in run.json["runs"][0]["results"]] == [
        "`kit._core` is private to kit."
    ]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflows_pass_actionlint(tmp_path, checkout):
    """Used by its path, the action has its own metadata and inputs checked too."""
    (folder := tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(checkout / "action.yml", tmp_path)
    workflows = [text for text in blocks(checkout / "docs/hook-and-ci.md", "yaml") if "jobs:" in text]
    for number, text in enumerate(workflows):
        (folder / f"{number}.yml").write_text(text.replace("OWNER/compatcheck@REVISION", "./"))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (len(workflows), done.returncode, done.stdout) == (4, 0, "")
