"""What every command shares: the settings, the way to the door's data, and printing."""

from __future__ import annotations

import codecs
import json
import os
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from palmlock.errors import NeedsConfirmation, UserError
from palmlock.settings.places import data_folder, settings_file
from palmlock.text import printable

if TYPE_CHECKING:
    from palmlock.operations import Operations
    from palmlock.settings.model import Settings

T = TypeVar("T")

SECONDS_TO_WAIT = 120.0  # for another command, or for a door that compiles its kernels as it starts
MAX_TEXT_FILE = 2**20
# Freeing 10,000 people's records takes 15 ms. This holds them and itself, so a command ends without that.
_last_opened: list[object] = []


def settings_of(config: Path | None) -> Settings:
    from palmlock.settings.loading import load_settings

    return load_settings(config)


@contextmanager
def operations(config: Path | None = None) -> Iterator[Operations]:
    """The running door's operations, or else the same ones in this process, with the store held."""
    with ExitStack() as held:
        ops = _reach(config, held)
        yield ops
    for warning in ops.warnings:
        warn(warning)


def _reach(config: Path | None, held: ExitStack) -> Operations:
    from palmlock.fronts.control.client import running_door

    settings = settings_of(config) if config else None
    started, told = time.monotonic(), False
    while not (door := running_door(data_folder())):
        from palmlock.store import StoreError, StoreFailure

        if settings is None and settings_file():
            settings = settings_of(None)
        try:
            return _stopped_door(settings, held)
        except StoreError as error:
            waited = time.monotonic() - started
            if error.kind is not StoreFailure.BUSY or waited > SECONDS_TO_WAIT:
                raise
            if waited > 3 and not told:
                told = True
                warn("waiting for the door to start, or for another command to end")
    return door


def _stopped_door(settings: Settings | None, held: ExitStack) -> Operations:
    from palmlock.clock import SystemClock
    from palmlock.fronts.control.actors import local_user
    from palmlock.operations import Operations
    from palmlock.operations.context import DoorContext, open_store
    from palmlock.operations.upkeep import tidy
    from palmlock.site import open_site

    _last_opened[:] = [_last_opened]
    clock = SystemClock()
    context = DoorContext.of(held.enter_context(open_store(settings, clock, wait=0.1)), settings, clock)
    context.open_site = open_site
    held.callback(context.close_site)
    tidy(context)  # as the door would have, had it been running
    _last_opened.append(context)
    return Operations.at(context, local_user(os.geteuid(), os.environ.get("SUDO_USER")))


def confirmed(config: Path | None, yes: bool, act: Callable[[Operations, bool], T]) -> T:
    """Does `act`, and if it needs confirming, asks and does it again. The store is not held meanwhile."""
    try:
        with operations(config) as ops:
            return act(ops, yes)
    except NeedsConfirmation as question:
        confirm(str(question), yes=False)
    with operations(config) as ops:
        return act(ops, True)


def read_text(path: Path, what: str, limit: int = MAX_TEXT_FILE) -> str:
    """A small file that someone typed."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"cannot read {what} {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{what} {path} is not UTF-8 text: save it again as UTF-8") from None
    if len(text) > limit:
        raise UserError(f"{what} {path} is larger than {limit // 2**20} MiB")
    return text


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UserError(f"{question} Add --yes to confirm; nothing was changed")
    if not click.confirm(printable(question), err=True):
        raise UserError("nothing was changed")


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(f"palmlock: {printable(text)}", file=sys.stderr, flush=True)


def emit(value: Any) -> None:
    from msgspec import to_builtins

    print(json.dumps(value, default=to_builtins), flush=True)


def report(as_json: bool, value: Any, *lines: str) -> None:
    if as_json:
        emit(value)
    else:
        for line in lines:
            say(line)


def listing(
    as_json: bool,
    items: Sequence[T],
    headers: Sequence[str],
    row: Callable[[T], Sequence[object]],
    none: str = "",
) -> None:
    """`none` is said in place of an empty table."""
    if as_json:
        print(_quick_json(items), flush=True)
    elif none and not items:
        say(none)
    else:
        table(headers, map(row, items))


def export(pieces: Iterable[str], *, as_csv: bool = False) -> None:
    """UTF-8, whatever the locale. Without the mark, Excel reads a CSV's names in the wrong character set."""
    mark = "\ufeff" * (as_csv and not sys.stdout.isatty())
    for piece in pieces:
        sys.stdout.buffer.write((mark + piece).encode())
        sys.stdout.buffer.flush()
        mark = ""


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain aligned columns. Rich would take longer over 1,000 people than the whole command may."""
    columns = []
    for column in zip(headers, *rows, strict=True):
        cells = ["" if cell is None else str(cell) for cell in column]
        texts = {cell: printable(cell) for cell in set(cells)}  # Most repeat.
        widths = {cell: _width(text) for cell, text in texts.items()}
        widest = max(widths.values())
        padded = {cell: text + " " * (widest - widths[cell]) for cell, text in texts.items()}
        columns.append(map(padded.__getitem__, cells))
    lines = map(str.rstrip, map("  ".join, zip(*columns, strict=True)))
    print("\n".join(lines), flush=True)


def short_time(iso: str | None) -> str | None:
    return iso and iso[:16].replace("T", " ")


def _quick_json(items: object) -> str:
    """What emit() prints of an operation's result, in half the time at 10,000 people."""
    import msgspec

    def escaped(error: Any) -> tuple[str, int]:
        return json.dumps(error.object[error.start : error.end])[1:-1], error.end

    codecs.register_error("json", escaped)
    return msgspec.json.format(msgspec.json.encode(items), indent=0).decode().encode("ascii", "json").decode()


def _width(text: str) -> int:
    if text.isascii() or (max(text) < "\u0300" and text.isprintable()):  # Latin letters, one column each
        return len(text)
    spacing = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)
