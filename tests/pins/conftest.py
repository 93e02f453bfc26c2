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

    def versions(files, *arguments, at="app.py"):
        names = {version: f"only_in_{version.replace('.', '_')}" for version in ("1.0", "1.5", "2.0", "3.0")}
        project.write({at: "".join(f"from kit import {name}\n" for name in names.values()), **files})
        findings = project.check(*arguments).findings
        assert not [finding for finding in findings if finding["rule"] == "unresolved-pin"]
        return sorted({f["version"] for f in findings if f["path"] == at and f["rule"] == "missing-import"})

    return versions
