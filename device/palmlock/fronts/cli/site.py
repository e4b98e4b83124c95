"""`palmlock site`: many doors that share their people through PostgreSQL."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import (
    confirmed,
    emit,
    operations,
    read_text,
    report,
    say,
    short_time,
    table,
    warn,
)
from palmlock.fronts.cli.options import PATH, config_and_json, yes_option
from palmlock.text import counted, some

if TYPE_CHECKING:
    from palmlock.operations.site_views import SiteDoor

site = click.Group("site", help="Share people among many doors.")
MAX_INVITATION = 7 * 2**20  # over 150,000 removals, and it still fits a request to the running door


@site.command()
@click.argument("url", help="postgresql://USER:PASSWORD@HOST/DATABASE. It is not kept.")
@click.option("--door", required=True, metavar="NAME", help="What to call this door.")
@config_and_json
def create(url: str, door: str, config: Path | None, as_json: bool) -> None:
    """Make a site in an empty database, with this door as its first."""
    from palmlock.site.server.address import parse_address

    server = parse_address(url)
    with operations(config) as ops:
        synced = ops.site.create(server, door)
    report(as_json, synced, "The site is made. Add a door with `palmlock site invite DOOR FILE`.")


@site.command()
@click.argument("door", help="What to call the new door.")
@click.argument("file", type=PATH, help="A new file, to carry to that door.")
@click.option("--host", metavar="NAME", help="The server's name as that door knows it.")
@yes_option
@config_and_json
def invite(door: str, file: Path, host: str | None, yes: bool, config: Path | None, as_json: bool) -> None:
    """Write the file with which one more door joins. It holds the site's key, so keep it secret."""
    from palmlock.store.files import written_whole

    if file.exists():
        raise UserError(f"{file} exists: name a new file")
    if not file.parent.is_dir():
        raise UserError(f"there is no folder {file.parent}")
    with written_whole(file, like_folder=True) as output:
        text = confirmed(config, yes, lambda ops, sure: ops.site.invite(door, host=host, confirmed=sure))
        output.write(text.encode())
    advice = (
        f"At {door}, run `palmlock site join {file.name}`. Then delete the file: it holds the site's key."
    )
    report(as_json, {"door": door, "file": str(file)}, advice)


@site.command()
@click.argument("file", type=PATH, help="The file from `palmlock site invite`.")
@yes_option
@config_and_json
def join(file: Path, yes: bool, config: Path | None, as_json: bool) -> None:
    """Bring this door and its people into a site. Nobody gains a door until you grant it."""
    text = read_text(file, "the invitation", MAX_INVITATION)
    joined = confirmed(config, yes, lambda ops, sure: ops.site.join(text, confirmed=sure))
    matched = [here if here == there else f"{here} as {there}" for here, there in joined.matched.items()]
    lists = {"Brought": joined.brought, "Already in the site": matched}
    report(
        as_json,
        joined,
        f"This door has joined as {joined.door}. Delete {file}.",
        *(f"{title}: {some(names)}" for title, names in lists.items() if names),
        *(f"Note: {note}" for note in joined.notes),
    )


@site.command()
@config_and_json
def sync(config: Path | None, as_json: bool) -> None:
    """Do once what a running door does all the time."""
    with operations(config) as ops:
        synced = ops.site.sync()
    entries = counted(synced.log_entries, "log entry", "log entries")
    report(
        as_json, synced, f"Took {counted(synced.received, 'change')}; sent {synced.sent:,}, and {entries}."
    )
    for name, detail in synced.faults.items():
        warn(f"fault {name}: {detail}")


@site.command()
@config_and_json
def status(config: Path | None, as_json: bool) -> None:
    """Show every door, and which of them have confirmed each removal."""
    with operations(config) as ops:
        state = ops.site.status()
    if as_json:
        emit(state)
        return
    say(f"Server: {state.server}, {'connected' if state.connected else f'out of reach: {state.trouble}'}")
    if state.unsent:
        say(f"Waiting to be sent: {counted(state.unsent, 'change')}")
    for name, detail in state.faults.items():
        say(f"Fault:  {name}: {detail}")
    say()
    table(("DOOR", "STATE", "VERSION", "LAST CONTACT", "NOTES"), map(_door_row, state.doors))
    if state.removals:
        say()
        rows = (
            (each.person, short_time(each.time), some(each.confirmed, 5), some(each.waiting))
            for each in state.removals
        )
        table(("REMOVED", "WHEN", "CONFIRMED BY", "WAITING FOR"), rows)


@site.command()
@click.argument("door", help="Another door's name.")
@yes_option
@config_and_json
def remove(door: str, yes: bool, config: Path | None, as_json: bool) -> None:
    """Revoke a door's login. That door goes on deciding alone, from what it last knew."""
    confirmed(config, yes, lambda ops, _: ops.site.remove(door))
    report(as_json, {"removed": door}, f"Removed {door} from the site.")


@site.command()
@yes_option
@config_and_json
def leave(yes: bool, config: Path | None, as_json: bool) -> None:
    """Take this door out of its site. It works on alone, with the people who may enter it."""
    people = confirmed(config, yes, lambda ops, sure: ops.site.leave(confirmed=sure))
    report(
        as_json, {"people": people}, f"This door works alone now, with {counted(people, 'person', 'people')}."
    )


@site.command()
@config_and_json
def clear(config: Path | None, as_json: bool) -> None:
    """End the faults of a server that was edited or restored, once you know why."""
    with operations(config) as ops:
        ops.site.clear_faults()
    report(as_json, {"cleared": True}, "Cleared here, and at every door that is in contact.")


def _door_row(door: SiteDoor) -> tuple[object, ...]:
    behind = door.last_contact is not None and not door.up_to_date
    notes = ["this door"] * door.this_door + ["lockdown"] * door.lockdown + ["behind"] * behind
    return (
        door.name,
        door.state,
        door.version,
        short_time(door.last_contact),
        ", ".join(notes + door.alarms + door.faults),
    )
