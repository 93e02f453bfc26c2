"""`-v`, which sends our own log to standard error. Other libraries' logs may hold credentials, and stay off."""

import click

from compatcheck.cli.streams import say
from compatcheck.report.plain import printable


def verbose_option() -> click.Option:
    help = "Log each decision to standard error."
    return click.Option(["-v", "--verbose"], is_flag=True, expose_value=False, callback=_start_log, help=help)


def is_verbose() -> bool:
    context = click.get_current_context(silent=True)
    return context is not None and __name__ in context.meta


def _start_log(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if not wanted:
        return
    import logging

    class ToStandardError(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(printable(record.getMessage()))

    logger, handler = logging.getLogger("compatcheck"), ToStandardError()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    context.meta[__name__] = True

    @context.call_on_close
    def stop() -> None:
        logger.removeHandler(handler)
        logger.setLevel(level)
