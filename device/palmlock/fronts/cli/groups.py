"""`groups` and `schedules`: which doors people may enter, and when."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.fronts.cli.common import confirmed, listing, operations, report
from palmlock.fronts.cli.options import config_and_json, typed_limit, yes_option
from palmlock.text import counted

if TYPE_CHECKING:
    from palmlock.operations.groups.access_groups import GroupView

groups = click.Group("groups", help="Grant doors and hours to groups of people.")
schedules = click.Group("schedules", help="Name weekly hours that several groups share.")

group_name_argument = click.argument("name", help="The group's name, in any case.")
doors_option = click.option("--door", "doors", multiple=True, metavar="DOOR", help="A door; repeat it.")
hours_option = click.option("--hours", metavar="TEXT", help='Such as "mon-fri 8-18", or "always".')
schedule_option = click.option("--schedule", metavar="NAME", help="A named schedule, instead of --hours.")


@groups.command("list")
@config_and_json
def list_groups(config: Path | None, as_json: bool) -> None:
    """List the groups, with their doors and hours."""
    with operations(config) as ops:
        found = ops.groups.list()
    listing(as_json, found, ("NAME", "MEMBERS", "MAY ENTER"), lambda g: (g.name, g.members, _grants(g)))


@groups.command()
@group_name_argument
@doors_option
@hours_option
@schedule_option
@config_and_json
def add(
    name: str,
    doors: tuple[str, ...],
    hours: str | None,
    schedule: str | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Make a group. Without options it may enter this door at any time."""
    with operations(config) as ops:
        group = ops.groups.add(name, doors=doors, hours=typed_limit(hours, "always"), schedule=schedule)
    report(as_json, group, _summary(group))


@groups.command()
@group_name_argument
@doors_option
@hours_option
@schedule_option
@yes_option
@config_and_json
def grant(
    name: str,
    doors: tuple[str, ...],
    hours: str | None,
    schedule: str | None,
    yes: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Change a group's hours, or grant it another door."""
    hours = typed_limit(hours, "always")
    group = confirmed(
        config,
        yes,
        lambda ops, sure: ops.groups.grant(name, doors=doors, hours=hours, schedule=schedule, confirmed=sure),
    )
    report(as_json, group, _summary(group))


@groups.command()
@group_name_argument
@doors_option
@yes_option
@config_and_json
def revoke(name: str, doors: tuple[str, ...], yes: bool, config: Path | None, as_json: bool) -> None:
    """Take a door from a group."""
    group = confirmed(config, yes, lambda ops, sure: ops.groups.revoke(name, doors=doors, confirmed=sure))
    report(as_json, group, _summary(group))


@groups.command()
@group_name_argument
@click.argument("new_name")
@config_and_json
def rename(name: str, new_name: str, config: Path | None, as_json: bool) -> None:
    """Give a group another name."""
    with operations(config) as ops:
        group = ops.groups.rename(name, new_name)
    report(as_json, group, _summary(group))


@groups.command()
@group_name_argument
@yes_option
@config_and_json
def remove(name: str, yes: bool, config: Path | None, as_json: bool) -> None:
    """Remove a group. Its members keep their other groups."""
    effects = confirmed(config, yes, lambda ops, sure: ops.groups.remove(name, confirmed=sure))
    report(as_json, {"group": name, "removed": True, "effects": effects}, f"Removed {name}.", *effects)


@schedules.command("list")
@config_and_json
def list_schedules(config: Path | None, as_json: bool) -> None:
    """List the named schedules."""
    with operations(config) as ops:
        named = ops.schedules.list()
    headers, none = ("NAME", "HOURS", "GROUPS"), "No schedule has a name."
    listing(as_json, named, headers, lambda each: (each.name, each.hours, ", ".join(each.groups)), none)


@schedules.command("set")
@click.argument("name")
@click.argument("hours", nargs=-1, required=True, help='Such as "mon-fri 8-18".')
@yes_option
@config_and_json
def set_schedule(name: str, hours: tuple[str, ...], yes: bool, config: Path | None, as_json: bool) -> None:
    """Make a schedule, or change its hours for every group that uses it."""
    named = confirmed(config, yes, lambda ops, sure: ops.schedules.set(name, " ".join(hours), confirmed=sure))
    report(as_json, named, f"{named.name}: {named.hours}")


@schedules.command("remove")
@click.argument("name")
@config_and_json
def remove_schedule(name: str, config: Path | None, as_json: bool) -> None:
    """Remove a schedule that no group uses."""
    with operations(config) as ops:
        ops.schedules.remove(name)
    report(as_json, {"schedule": name, "removed": True}, f"Removed {name}.")


def _grants(group: GroupView) -> str:
    from palmlock.operations.groups.access_groups import grants_in_words

    return grants_in_words(group.grants)


def _summary(group: GroupView) -> str:
    return f"{group.name}: {_grants(group)}; {counted(group.members, 'member')}"
