"""`compatcheck explain`."""

import click

from compatcheck.cli.invocation import rule_pages
from compatcheck.cli.streams import emit
from compatcheck.report.table import aligned
from compatcheck.settings.spelling import unknown_word
from compatcheck.support.errors import CompatcheckError


@click.command("explain")
@click.argument("rule", required=False)
def command(rule: str | None) -> None:
    """Show a rule's page, or list the rules."""
    pages = rule_pages()
    if rule is None:
        text = "\n".join(aligned([(name, page.summary) for name, page in pages.items()]))
    elif rule in pages:
        text = pages[rule].text.rstrip()
    else:
        raise CompatcheckError(unknown_word("rule", rule, pages))
    emit(f"{text}\n", encoding=None)
