"""`enroll` and `identify`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import handid
from palmlock.errors import UserError
from palmlock.fronts.cli.common import operations, report, say
from palmlock.fronts.cli.options import PATH, config_and_json, flag
from palmlock.text import clean_name, name_key

if TYPE_CHECKING:
    from palmlock.operations import Operations
    from palmlock.operations.views import Enrolled, Identified


method_option = click.option(
    "--method",
    type=click.Choice(handid.METHODS, case_sensitive=False),
    help="If not the door's own. mobile is shape alone, and opens no door.",
)
_PROGRESS = ("enrolment_started", "hint", "enrolment_sample", "retry")


def _healing(command: Callable[..., None]) -> Callable[..., None]:
    """Runs the command again if it met a damaged kernel cache, which is before it stores anything."""

    @wraps(command)
    def healed(**options: Any) -> None:
        try:
            command(**options)
        except Exception as error:
            from palmlock.daemon.kernels import heal_cache

            if not heal_cache(error):
                raise
            command(**options)

    return healed


class _TakesManyFiles(click.Command):
    """Reads `NAME --ir a b` as `NAME --ir a --ir b`, which is what a shell makes of `--ir *.png`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            follows_a_file = len(spelled) > 2 and spelled[-2] in ("--ir", "--visible")
            if follows_a_file and not word.startswith("-") and not args[0].startswith("-"):
                spelled.append(spelled[-2])
            spelled.append(word)
        return super().parse_args(ctx, spelled)


@click.command(cls=_TakesManyFiles)
@click.argument("name", help="A new person, or one who has no hand yet.")
@click.argument(
    "photos", type=PATH, nargs=-1, metavar="[PHOTO]...", help="Photos of one hand, or their folder."
)
@click.option("--ir", type=PATH, multiple=True, metavar="FILE", help="Infrared frames, or their folder.")
@click.option(
    "--visible", type=PATH, multiple=True, metavar="FILE", help="Visible frames; one for each infrared one."
)
@method_option
@flag("--admin", help="Make this person an admin.")
@flag("--second-hand", help="This is an enrolled person's other hand.")
@flag("--replace", help="Erase their earlier hands.")
@config_and_json
@_healing
def enroll(
    name: str,
    photos: tuple[Path, ...],
    ir: tuple[Path, ...],
    visible: tuple[Path, ...],
    method: str | None,
    admin: bool,
    second_hand: bool,
    replace: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Enrol a hand from image files, or at the running door."""
    name = clean_name(name)
    if second_hand and replace:
        raise UserError("choose one of --second-hand and --replace")
    if photos or ir or visible:
        from palmlock.fronts.cli.photos.captures import captures_given, read_photos

        read, pixels = read_photos(captures_given(photos, ir, visible))
        with operations(config) as ops:
            result = ops.photos.enrol(
                name, read, pixels, method=method, admin=admin, second_hand=second_hand, replace=replace
            )
    elif method or replace:
        raise UserError("--method and --replace need image files")
    else:
        with operations(config) as ops:
            result = _enrol_at_door(ops, name, admin, second_hand, as_json)
    notes = {
        ", as an admin": result.admin,
        ", second hand": result.hands > 1,
        ", by shape only: it will not open the door": result.shape_only,
    }
    report(as_json, result, f"Enrolled {result.person}{''.join(note for note in notes if notes[note])}.")


@click.command()
@click.argument("photo", type=PATH, required=False, help="An ordinary photo.")
@click.option("--ir", type=PATH, multiple=True, metavar="FILE", help="The infrared frame.")
@click.option("--visible", type=PATH, multiple=True, metavar="FILE", help="The visible frame.")
@method_option
@config_and_json
@_healing
def identify(
    photo: Path | None,
    ir: tuple[Path, ...],
    visible: tuple[Path, ...],
    method: str | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Say whose hand a photograph shows.

    Exit 0 for a match, 1 for none or a retry. It never opens the door.
    """
    from palmlock.fronts.cli.photos.captures import captures_given, read_photos

    captures = captures_given([photo] if photo else [], ir, visible)
    if len(captures) != 1:
        raise UserError("identify takes one frame: give a photo, --ir FILE, --visible FILE or one of each")
    (read,), pixels = read_photos(captures)
    with operations(config) as ops:
        result = ops.photos.identify(read, pixels, method=method)
    if result.outcome == "retry":
        advice = handid.Reason(str(result.reason)).advice
        retry = {"outcome": "retry", "person": None, "reason": result.reason, "advice": advice}
        report(as_json, retry, f"Retry: {advice}.")
    else:
        report(as_json, result, _verdict(result))
    if result.outcome != "match":
        sys.exit(1)


def _verdict(result: Identified) -> str:
    if result.outcome == "no_match":
        return "No match." if result.reason == "no_match" else f"No match ({_spaced(str(result.reason))})."
    caveat = f", who may not enter now ({_spaced(result.barred)})" if result.barred else ""
    by_shape = "" if result.method in handid.DOOR_METHODS else " by shape alone"
    return f"Match{by_shape}: {result.person}{caveat}."


def _enrol_at_door(ops: Operations, name: str, admin: bool, second_hand: bool, quiet: bool) -> Enrolled:
    from palmlock.door.enrolment import SAMPLES
    from palmlock.operations.views import Enrolled

    if not ops.door.status().running:
        raise UserError("the door is not running: start it, or give image files with --ir and --visible")
    last = ops.door.events().last
    ops.door.start_enrolment(name, second_hand=second_hand, admin=admin)
    try:
        person_id, hand = _follow_enrolment(ops, name, last, quiet)
    except KeyboardInterrupt:
        with suppress(UserError):  # Left open, the door would enrol whoever came next under this name.
            ops.door.cancel_enrolment()
        raise
    person = ops.people.show(person_id)
    return Enrolled(person.name, person.id, hand, person.admin, person.hands, SAMPLES, shape_only=False)


def _follow_enrolment(ops: Operations, name: str, last: int, quiet: bool) -> tuple[str, str]:
    """Returns the ids of the person and of the hand that was enrolled."""
    from palmlock.door.events import Kind
    from palmlock.door.wording import describe

    ours = False  # not one that was begun with the button
    while True:
        news = ops.door.events(last, wait=1.0)
        last = news.last
        for event in news.events:
            if event.kind is Kind.ENROLMENT_STARTED:
                ours = name == event.person_id or name_key(event.person or "") == name_key(name)
            if event.kind is Kind.ENROLLED and ours:
                return str(event.person_id), str(event.hand)
            if event.kind is Kind.ENROLMENT_ENDED and ours:
                raise UserError(f"{describe(event)}; nothing was enrolled")
            if event.kind in _PROGRESS and not quiet:
                say(describe(event))


def _spaced(reason: str) -> str:
    return reason.replace("_", " ")
