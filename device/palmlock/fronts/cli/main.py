"""The `palmlock` command."""

import atexit
import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import warn
from palmlock.fronts.cli.lazy_group import LazyGroup

_MODULES = {
    "door": "run demo replay record",
    "hands": "enroll identify",
    "log": "log",
    "service": "status unlock",
    "modes": "lock open lockdown",
    "cards": "second-factor cards pins",
    "backup": "backup restore reset",
    "commission": "doctor calibrate",
    "evaluate.command": "evaluate",
    "bench": "bench",
    "users.command": "users",
    "groups": "groups schedules",
    "holidays": "holidays",
    "site": "site",
    "osdp": "osdp",
    "report": "report",
    "console": "console",
    "operators": "operators tokens",
    "clock": "clock",
    "models": "models",
}
_LONG_LIVED = {"run", "demo", "replay", "record", "doctor", "calibrate", "evaluate", "bench"}
_INTERRUPTED = 130  # as a shell reports SIGINT


@click.group(
    "palmlock",
    cls=LazyGroup,
    package="palmlock.fronts.cli",
    modules=_MODULES,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="palmlock", message="palmlock %(version)s", help="Print the version.")
@click.pass_context
def app(context: click.Context) -> None:
    """A door lock that opens to a hand held in the air. Start with `palmlock demo`."""
    context.with_resource(_interruptible())
    if context.invoked_subcommand not in _LONG_LIVED:
        # These are mostly imports and records, and a quarter of their time would go to searching for garbage.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Click would exit 1, which means "no match" or "needs attention"."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may be in a script that the locale lacks.
    try:
        app(prog_name="palmlock")
    except (UserError, OSError) as error:
        warn(str(error))
        sys.exit(2)
