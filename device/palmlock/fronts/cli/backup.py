"""`backup`, `restore` and `reset`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import confirm, confirmed, operations, read_text, report, warn
from palmlock.fronts.cli.options import PATH, config_and_json, flag, yes_option
from palmlock.text import counted, some

if TYPE_CHECKING:
    from palmlock.backup.outcome import BackupReport, RestoreMode, RestoreReport
    from palmlock.operations import Operations

passphrase_option = click.option(
    "--passphrase-file",
    type=PATH,
    metavar="FILE",
    help="A file that holds the passphrase; else it is asked for.",
)
_LISTED = 50  # lines of each kind; --json has them all


@click.command()
@click.argument(
    "file", type=PATH, required=False, help="The file to write; else one in the folder of nightly backups."
)
@passphrase_option
@flag("--overwrite", help="Replace a backup even if it holds what this door lacks.")
@config_and_json
def backup(
    file: Path | None, passphrase_file: Path | None, overwrite: bool, config: Path | None, as_json: bool
) -> None:
    """Write the settings, people, samples and the log to an encrypted file."""
    saved: BackupReport
    if file:
        saved = _write(file, _passphrase(passphrase_file, twice=True), overwrite, config)
    elif passphrase_file or overwrite:
        raise UserError("name the file to write")
    else:
        with operations(config) as ops:
            saved = nightly = ops.backups.nightly()
        file = Path(nightly.file)
    counts = f"{counted(saved.people, 'person', 'people')} and {counted(saved.hands, 'hand')}"
    report(as_json, saved, f"Saved {counts} to {file}.")
    for warning in saved.warnings:
        warn(warning)


def _write(file: Path, passphrase: str, overwrite: bool, config: Path | None) -> BackupReport:
    from palmlock.store.files import written_whole

    with operations(config) as ops:
        try:
            checked = _holds_a_backup(file) and not overwrite
            with (
                written_whole(file.resolve(), like_folder=True) as output,
                file.open("rb") if checked else nullcontext() as earlier,
            ):
                return ops.backups.write(output, passphrase, replacing=earlier)
        except OSError as error:
            raise UserError(f"cannot write {file}: {error.strerror}") from None


@click.command()
@click.argument("file", type=PATH, help="The backup to read.")
@passphrase_option
@flag("--merge", help="Take only the people: for a second door.")
@flag("--replace", help="Erase people who are not in the backup, and take its rights.")
@flag("--include-removed", help="Bring back people who were removed from this door.")
@flag("--dry-run", help="Only show what would change.")
@click.option("--settings", type=PATH, metavar="FILE", help="Only write the backup's settings, to this file.")
@yes_option
@config_and_json
def restore(
    file: Path,
    passphrase_file: Path | None,
    merge: bool,
    replace: bool,
    include_removed: bool,
    dry_run: bool,
    settings: Path | None,
    yes: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Bring back whoever a backup has and this door lacks."""
    if merge and replace:
        raise UserError("choose one of --merge and --replace")
    if settings and (merge or replace or include_removed or dry_run):
        raise UserError("--settings restores no people: run that first, and then the restore without it")
    if not file.is_file():
        raise UserError(f"cannot read the backup {file}: there is no such file")
    passphrase = _passphrase(passphrase_file, twice=False)
    if settings:
        written = _restore_settings(file, passphrase, settings, yes)
        report(as_json, {"written": list(map(str, written))}, *(f"Wrote {path}." for path in written))
        return
    mode: RestoreMode = "replace" if replace else "merge" if merge else "restore"

    def act(ops: Operations, sure: bool) -> RestoreReport:
        with file.open("rb") as source:
            return ops.backups.restore(
                source,
                passphrase,
                mode=mode,
                include_removed=include_removed,
                dry_run=dry_run,
                confirmed=sure,
            )

    result = confirmed(config, yes, act)
    report(as_json, result, *_restored(result))


@click.command()
@yes_option
@config_and_json
def reset(yes: bool, config: Path | None, as_json: bool) -> None:
    """Factory reset: erase every person, sample and log entry."""
    confirm("Erase every person, sample and log entry on this door?", yes)
    with operations(config) as ops:
        ops.backups.reset()
    report(as_json, {"reset": True}, "The door is blank. The next person enrolled will be its admin.")


def _restore_settings(file: Path, passphrase: str, target: Path, yes: bool) -> list[Path]:
    """It needs no store and no settings, so it works on a door whose own are lost or wrong."""
    from palmlock.backup.archive import Archive
    from palmlock.backup.saved_settings import NO_SETTINGS, settings_in
    from palmlock.commissioning.saving import write_settings
    from palmlock.settings.places import OSDP_KEY, data_folder
    from palmlock.store.files import written_whole

    with file.open("rb") as source:
        saved = settings_in(Archive(source, passphrase))
    if saved == NO_SETTINGS:
        raise UserError("the backup holds no settings: its door had none, or an earlier version made it")
    key, written = data_folder() / OSDP_KEY, []
    for path, text in ((target, saved.settings), (key, saved.osdp_key)):
        if text is not None and path.exists() and path.read_text("utf-8-sig", "replace") != text:
            confirm(f"Replace {path} with the backup's?", yes)
    if saved.settings is not None:
        write_settings(target, saved.settings)
        written.append(target)
    if saved.osdp_key is not None:
        key.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with written_whole(key, like_folder=True) as output:
            output.write(saved.osdp_key.encode())
        written.append(key)
    return written


def _passphrase(file: Path | None, *, twice: bool) -> str:
    if file:
        return read_text(file, "the passphrase file")
    if not sys.stdin.isatty():
        raise UserError("give the passphrase with --passphrase-file FILE")
    return click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True)


def _holds_a_backup(file: Path) -> bool:
    """Raises if writing there would destroy anything else."""
    from palmlock.backup.archive import MAGIC

    if not file.exists():
        return False
    if file.is_file():
        with file.open("rb") as existing:
            if (start := existing.read(len(MAGIC))) in (MAGIC, b""):
                return bool(start)
    raise UserError(f"{file} exists and is not a backup: choose another name")


def _restored(result: RestoreReport) -> Iterator[str]:
    if not result.applied:
        yield "Nothing has been changed. A restore would do this:"
    yield f"Added {counted(len(result.added), 'person', 'people')}."
    if result.kept:
        yield f"Already here: {counted(len(result.kept), 'person', 'people')}."
    if left_out := result.removed_earlier:
        yield f"Left out, as they were removed from this door: {some(left_out)}."
    if result.recoverable:
        yield f"--include-removed would bring back {some(result.recoverable)}."
    if result.log_entries:
        yield f"Took in {counted(result.log_entries, 'log entry', 'log entries')}."
    weighty_first = sorted(result.changes, key=lambda change: not change.weighty)
    for lines in (
        [f"{each.person}: {each.change}." for each in weighty_first],
        [
            f'Another "{old}" is enrolled here, so the backup\'s is now "{new}".'
            for old, new in result.renamed.items()
        ],
        [f'"{old}" is already enrolled here, as "{new}".' for old, new in result.duplicates.items()],
        [f"Note: {note}." for note in result.notes],
    ):
        yield from lines[:_LISTED]
        if len(lines) > _LISTED:
            yield f"And {len(lines) - _LISTED:,} more like these, which --json lists."
