"""The `users` commands of a workplace: staff lists, visitors, membership, and changes to many at once."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import confirm, confirmed, operations, report, say, warn
from palmlock.fronts.cli.options import PATH, config_and_json, flag, name_argument, typed_limit, yes_option
from palmlock.fronts.cli.users.common import names_in, parsed_file, summary
from palmlock.text import counted, some

if TYPE_CHECKING:
    from palmlock.operations.groups.staff import ManyChanged
    from palmlock.operations.importing.outcome import ImportReport
    from palmlock.operations.views import PersonDetail


groups_option = click.option("--group", "groups", multiple=True, metavar="GROUP", help="A group; repeat it.")
starts_option = click.option("--starts", metavar="DATE", help="When access begins; it may have a time.")
expires_option = click.option("--expires", metavar="DATE", help="When access ends; it may have a time.")
_MARKS = {True: "yes", False: "NO ", None: " - "}


@click.command("import")
@click.argument("file", type=PATH, help="A staff list, as CSV or XLSX.")
@flag("--dry-run", help="Only show what would change.")
@click.option(
    "--leavers",
    type=click.Choice(["keep", "suspend", "remove"]),
    default="keep",
    help="What becomes of those no longer listed.",
)
@click.option(
    "--column", "columns", multiple=True, metavar="FIELD=HEADING", help="Where a field is; repeat it."
)
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2027.")
@click.option("--sheet", metavar="NAME", help="Which sheet of a workbook.")
@click.option("--encoding", metavar="NAME", help="Of a CSV file; UTF-8 by default.")
@yes_option
@config_and_json
def import_list(
    file: Path,
    dry_run: bool,
    leavers: Literal["keep", "suspend", "remove"],
    columns: tuple[str, ...],
    dates: Literal["day-first", "month-first"] | None,
    sheet: str | None,
    encoding: str | None,
    yes: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Add and update people from a staff list, all or nothing."""
    from palmlock.parsing.staff_file import read_staff_file

    if any("=" not in column for column in columns):
        raise UserError('write --column like name="Full name"')
    chosen = {field.strip().lower(): title for field, _, title in (each.partition("=") for each in columns)}
    staff = parsed_file(
        file, lambda data: read_staff_file(data, columns=chosen, dates=dates, encoding=encoding, sheet=sheet)
    )

    def run(dry: bool, previewed: str | None = None) -> ImportReport:
        with operations(config) as ops:
            return ops.staff.import_list(
                staff, leavers=leavers, dry_run=dry, previewed=previewed, confirmed=True
            )

    outcome = run(dry_run or not yes)
    lines = list(_import_lines(outcome))
    if not (dry_run or yes):
        for line in lines:
            warn(line) if as_json else say(line)
        lines = []
        confirm(f"Import the list ({outcome.counts})?", yes=not outcome.changes)
        outcome = run(False, outcome.digest)
    done = "Imported" if outcome.applied else "A dry run, which changed nothing"
    report(as_json, outcome, *lines, f"{done}: {outcome.counts}.")


@click.command()
@name_argument
@groups_option
@click.option("--number", metavar="TEXT", help="Their employee number.")
@starts_option
@expires_option
@config_and_json
def add(
    name: str,
    groups: tuple[str, ...],
    number: str | None,
    starts: str | None,
    expires: str | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Add a person who has no hand yet."""
    starts, expires = typed_limit(starts, "none"), typed_limit(expires, "none")
    with operations(config) as ops:
        person = ops.staff.add(name, groups=groups, employee_number=number, starts=starts, expires=expires)
    report(as_json, person, summary(person))


@click.command()
@name_argument
@click.option("--expires", required=True, metavar="DATE", help='The end, such as "2027-03-05 11:00".')
@starts_option
@groups_option
@config_and_json
def visitor(
    name: str, expires: str, starts: str | None, groups: tuple[str, ...], config: Path | None, as_json: bool
) -> None:
    """Expect a visitor, who is erased when the visit is over."""
    starts = typed_limit(starts, "none")
    with operations(config) as ops:
        person = ops.staff.add(name, groups=groups, starts=starts, expires=expires, visitor=True)
    report(as_json, person, summary(person))


@click.command()
@name_argument
@click.argument("group", help='A group, or "this door" for the door\'s own.')
@flag("--only", help="Take them out of every other group.")
@flag("--remove", help="Take them out of this group instead.")
@yes_option
@config_and_json
def group(
    name: str, group: str, only: bool, remove: bool, yes: bool, config: Path | None, as_json: bool
) -> None:
    """Put a person into a group."""
    join, leave = ([], [group]) if remove else ([group], [])

    def changed(**how: Any) -> tuple[ManyChanged, PersonDetail]:
        return confirmed(
            config,
            yes,
            lambda ops, sure: (
                ops.staff.change([name], join=join, **how, confirmed=sure),
                ops.people.show(name),
            ),
        )

    outcome, person = changed(leave=leave, only=only)
    if outcome.overruled and not yes and sys.stdin.isatty():
        question = "They are also in the door's own group, which enters at any time. Take them out of that?"
        if click.confirm(question, default=True, err=True):
            outcome, person = changed(limit=True)
    groups = f"{person.name} is in {', '.join(person.groups) or 'no group'}."
    report(as_json, person, groups, *outcome.effects or ["When they may enter is as it was."])
    _warn_if_overruled(outcome)


@click.command()
@click.argument("names", nargs=-1, help="Whom to change.")
@click.option("--file", type=PATH, metavar="FILE", help="More names, one a line.")
@click.option("--in", "in_group", metavar="GROUP", help="Its members.")
@flag("--all", "everyone", help="Everyone.")
@click.option("--join", multiple=True, metavar="GROUP", help="Put them into it.")
@click.option("--leave", multiple=True, metavar="GROUP", help="Take them out of it.")
@flag("--only", help="With --join: leave every other group.")
@flag("--suspend", help="Refuse them.")
@flag("--resume", help="End their suspension.")
@click.option("--hours", metavar="TEXT", help='Their own hours, or "always".')
@starts_option
@expires_option
@flag("--remove", help="Erase them.")
@yes_option
@config_and_json
def change(
    names: tuple[str, ...],
    file: Path | None,
    in_group: str | None,
    everyone: bool,
    join: tuple[str, ...],
    leave: tuple[str, ...],
    only: bool,
    suspend: bool,
    resume: bool,
    hours: str | None,
    starts: str | None,
    expires: str | None,
    remove: bool,
    yes: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Make one change to many people, all or nothing."""
    if suspend and resume:
        raise UserError("choose one of --suspend and --resume")
    people = [*names, *(names_in(file) if file else ())]
    outcome = confirmed(
        config,
        yes,
        lambda ops, sure: ops.staff.change(
            people,
            in_group=in_group,
            everyone=everyone,
            join=join,
            leave=leave,
            only=only,
            suspended=suspend if suspend or resume else None,
            hours=typed_limit(hours, "always"),
            starts=typed_limit(starts, "none"),
            expires=typed_limit(expires, "none"),
            remove=remove,
            confirmed=sure,
        ),
    )
    done = f"{'Removed' if remove else 'Changed'} {counted(len(outcome.changed), 'person', 'people')}."
    report(as_json, outcome, *outcome.effects, done)
    _warn_if_overruled(outcome)


@click.command()
@name_argument
@click.option("--at", metavar="WHEN", help='Such as "2027-03-03 10:00"; else now.')
@click.option("--door", metavar="DOOR", help="Another door of the site.")
@config_and_json
def why(name: str, at: str | None, door: str | None, config: Path | None, as_json: bool) -> None:
    """Say why a person may enter, or not."""
    with operations(config) as ops:
        answer = ops.staff.why(name, at=at, door=door)
    report(
        as_json, answer, answer.verdict, *(f"  {_MARKS[each.passed]}  {each.text}" for each in answer.checks)
    )


def _warn_if_overruled(outcome: ManyChanged) -> None:
    if outcome.overruled:
        warn(
            f"the group's hours do not limit {some(outcome.overruled)}: they are also in the door's own "
            "group, which enters at any time. Add --only to take them out of that"
        )


def _import_lines(outcome: ImportReport) -> Iterator[str]:
    for verb, people in (("new", outcome.added), ("changed", outcome.updated), ("left", outcome.left)):
        yield from (f"{verb:8} {each.name}: {each.change}" for each in people)
    yield from outcome.notes
    if any(each.change.startswith("keeps") for each in outcome.left):
        yield "To end the access of those who have left, add --leavers suspend or --leavers remove."
