"""The plan of `upgrade`: a table with one row for each library, then the details."""

import json
from collections import Counter
from collections.abc import Iterator

from compatcheck.model.findings import Severity
from compatcheck.model.upgrades import Revival, Upgrade, UpgradePlan
from compatcheck.report.changes import feature_name
from compatcheck.report.folding import folded
from compatcheck.report.formats import markdown, text
from compatcheck.report.json_objects import document, feature_object, finding_object, rows, summary_object
from compatcheck.report.markup import code, prose, table
from compatcheck.report.plain import counted, printable
from compatcheck.report.summary import coverage_lines
from compatcheck.report.table import aligned
from compatcheck.report.view import DEPRECATION, View

MOST_ENTRIES = 5  # for each library, without `--all`
_HEADER = ("Library", "Current", "Safe", "Target", "At the target")


def render_text(plan: UpgradePlan, view: View) -> str:
    def paint(row: int, column: int, cell: str) -> str:
        moves = row and column == 2 and cell != plan.upgrades[row - 1].current
        return view.paint(cell, "green" if moves else None, bold=not row)

    blocks = ["\n".join(aligned([_HEADER, *map(_row, plan.upgrades)], paint))] if plan.upgrades else []
    for upgrade in plan.upgrades:
        remarks = [printable(f"  {remark}") for remark in _remarks(upgrade, view)]
        entries = folded(view.shown(upgrade.findings), view)
        listed = entries if view.show_all else entries[:MOST_ENTRIES]
        if remarks or entries:
            blocks.append("\n".join([view.paint(printable(_title(upgrade)), bold=True), *remarks]))
            blocks += ["\n".join(text.entry_lines(entry, view)) for entry in listed]
        if left_out := len(entries) - len(listed):
            blocks.append(f"and {counted(left_out, 'more entry', 'more entries')} (`--all` lists them)")
    ending = [view.paint(_headline(plan), bold=True), *coverage_lines(plan.summary, view)]
    return "\n\n".join([*blocks, "\n".join(ending)]) + "\n"


def render_markdown(plan: UpgradePlan, view: View) -> str:
    blocks = ["## compatcheck upgrade", f"**{_headline(plan)}**"]
    if plan.upgrades:
        blocks.append(table(_HEADER, [[prose(cell) for cell in _row(upgrade)] for upgrade in plan.upgrades]))
    room = markdown.MOST_CHARACTERS // max(len(plan.upgrades), 1)
    for upgrade in plan.upgrades:
        remarks = "\n".join(f"- {prose(remark)}" for remark in _remarks(upgrade, view))
        command = f"compatcheck upgrade {upgrade.distribution}"
        entries = markdown.entries(view.shown(upgrade.findings), view, level=4, room=room, command=code(command))
        if details := [*filter(None, [remarks]), *entries]:
            blocks += [f"### {prose(_title(upgrade))}", *details]
    return "\n\n".join([*blocks, "### What was verified", *markdown.coverage(plan.summary, view)]) + "\n"


def render_json(plan: UpgradePlan, view: View) -> str:
    return document(
        upgrades=rows(_upgrade_object(upgrade, view) for upgrade in plan.upgrades),
        up_to_date=json.dumps(plan.up_to_date),
        summary=json.dumps(summary_object(plan.summary, view)),
    )


def _upgrade_object(upgrade: Upgrade, view: View) -> dict[str, object]:
    return {
        "distribution": upgrade.distribution,
        "current": upgrade.current,
        "target": upgrade.target,
        "safe": upgrade.safe,
        "held_by": upgrade.held_by,
        "findings": [finding_object(finding, view) for finding in upgrade.findings],
        "revived": [
            {**feature_object(revival.feature, view), "first_version": revival.first_version}
            for revival in upgrade.revived
        ],
        "unverified": upgrade.unverified,
    }


def _row(upgrade: Upgrade) -> tuple[str, ...]:
    severities = Counter(finding.severity for finding in upgrade.findings)
    counts = (
        (severities[Severity.ERROR], "error", ""),
        (severities[Severity.WARNING], "warning", ""),
        (sum(finding.rule == DEPRECATION for finding in upgrade.findings), "deprecation", ""),
        (len(upgrade.revived), "guard comes alive", "guards come alive"),
    )
    effects = [counted(*count) for count in counts if count[0]]
    if upgrade.held_by and not (severities[Severity.ERROR] or severities[Severity.WARNING]):
        effects.insert(0, "conflicts with other pins")
    return upgrade.distribution, upgrade.current, upgrade.safe, upgrade.target, ", ".join(effects) or "nothing new"


def _title(upgrade: Upgrade) -> str:
    return f"{upgrade.distribution} {upgrade.current} to {upgrade.target}"


def _remarks(upgrade: Upgrade, view: View) -> Iterator[str]:
    yield from (f"held at {upgrade.safe}: {reason}" for reason in upgrade.held_by)
    by_feature: dict[tuple[str, str], list[Revival]] = {}
    for revival in upgrade.revived:
        by_feature.setdefault((feature_name(revival.feature), revival.first_version), []).append(revival)
    for (name, version), revivals in by_feature.items():
        places = ", ".join(view.place(revival.feature.place) for revival in revivals)
        yield f"{name} comes alive in {version} ({places})"
    if upgrade.unverified:
        yield f"{counted(upgrade.unverified, 'use')} that can be verified today can't be verified in {upgrade.safe}"


def _headline(plan: UpgradePlan) -> str:
    movable = sum(upgrade.safe != upgrade.current for upgrade in plan.upgrades)
    held = sum(upgrade.safe != upgrade.target for upgrade in plan.upgrades)
    libraries = counted(len(plan.upgrades) + len(plan.up_to_date), "library", "libraries")
    return f"{libraries}: {movable} with a safe upgrade, {held} held back, {len(plan.up_to_date)} up to date."
