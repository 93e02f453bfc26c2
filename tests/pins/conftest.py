import pytest


@pytest.fixture
def pins(project):
    """Write the files, and list each declaration as `path:line kind[:group] requirement`."""

    def listed(files, *arguments, **where):
        found = project.write(files).run("pins", *arguments, **where).json["pins"]
        return [
            f"{pin['path']}:{pin['line']} {pin['kind']}{':' + pin['group'] if pin['group'] else ''} "
            f"{pin['name']}{pin['specifier'] or ''}{'; ' + pin['marker'] if pin['marker'] else ''}"
            for pin in found
        ]

    return listed


@pytest.fixture
def checked(project):
    """Write the files, and give the versions of `kit` that run for the script `at`.

    It imports a name of each release, so every version that runs shows up in a finding.
    """
    for version in ("1.0", "1.5", "2.0", "3.0"):
        project.publish(f"kit=={version}", {"kit/__init__.py": f"only_in_{version.replace('.', '_')} = 1\n"})

    def versions(files, *arguments, at="app.py", **where):
        names = {version: f"only_in_{version.replace('.', '_')}" for version in ("1.0", "1.5", "2.0", "3.0")}
        project.write({at: "".join(f"from kit import {name}\n" for name in names.values()), **files})
        findings = project.check(*arguments, **where).findings
        assert not [finding for finding in findings if finding["rule"] == "unresolved-pin"]
        return sorted({f["version"] for f in findings if f["path"] == at and f["rule"] == "missing-import"})

    return versions


@pytest.fixture
def checked_projects(project, checked):
    """Check many manifests in one run. Each is listed under the version of `kit` that should run, or under None."""

    def check(by_version):
        listed = [(version, text) for version, texts in by_version.items() for text in texts]
        for number, (_, text) in enumerate(listed):
            project.write({f"p{number}/pyproject.toml": text, f"p{number}/app.py": "from kit import nowhere\n"})
        found = {finding["path"]: finding["version"] for finding in project.check().findings}
        assert found == {f"p{number}/app.py": version for number, (version, _) in enumerate(listed) if version}

    return check
