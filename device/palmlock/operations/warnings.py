"""What `status` asks the owner to look at."""

from collections.abc import Iterator

from palmlock.access.alike import once_per_rights
from palmlock.access.decision import Barred, barred
from palmlock.access.model import Person, Schedule
from palmlock.operations.call import NO_ADMIN, UNSAVED
from palmlock.operations.card_warnings import card_warnings
from palmlock.operations.context import DoorContext
from palmlock.operations.describing import is_drifting
from palmlock.operations.nightly import backup_warnings
from palmlock.operations.sharing import FAULTS, unsent
from palmlock.store import StoreError
from palmlock.text import counted


def warnings_of(context: DoorContext, admins: int) -> Iterator[str]:
    store, gallery, time = context.store, context.gallery, context.time
    directory = store.directory
    yield from list(context.warnings.values())
    try:
        store.require()
    except StoreError as error:
        yield str(error)
        return
    if directory.door.mode.lockdown:
        yield "the door is in lockdown, and admits only admins: end it with `palmlock lockdown off`"
    yield from backup_warnings(context)
    yield from card_warnings(context)
    if not context.door:  # A running one has them among its faults, and is sending.
        yield from store.get_state(FAULTS, {}).values()
        if waiting := len(unsent(store)):
            yield f"the site has yet to get {counted(waiting, 'change')}: run `palmlock site sync`"
    if store.database.obstacle and not context.door:
        yield f"nobody can be enrolled, and little can be changed: {store.database.obstacle}"
    if store.unsaved:
        yield UNSAVED
    if directory.local.commissioned and not admins:
        yield NO_ADMIN
    known = directory.people
    people = known.values()
    if time.known() is None:
        door = directory.door
        reasons = map(
            once_per_rights(lambda person: barred(directory, person, door.id, door.mode, None)), people
        )
        if limited := sum(why is Barred.CLOCK_UNKNOWN for why in reasons):
            yield f"the clock is unknown: {counted(limited, 'person', 'people')} with time limits"
        if directory.door.open_hours:
            yield "the clock is unknown, so the door stays locked in its open hours"
    if (plan := directory.door.open_hours) and plan.hours.zone != time.zone:
        yield f"the open hours are in {plan.hours.zone} time, and this door is in {time.zone}: set them again"
    if any(schedule.hours.zone != time.zone for schedule in directory.of(Schedule).values()):
        yield f"some groups' hours are not in this door's time zone, {time.zone}: see `palmlock users rezone`"
    if abroad := sum(_is_abroad(person, time.zone) for person in people):
        yield (
            f"{counted(abroad, 'person', 'people')} with hours or dates in another time zone than this "
            f"door's, {time.zone}: correct the door's zone, or see `palmlock users rezone`"
        )
    usable = [hand for hand in directory.hands.values() if gallery.accepts(hand)]
    unusable = {
        "shape only, or lacking a band of this rig": len(directory.hands) - len(usable),
        "samples damaged, or unfit for this method": len(gallery.unreadable),
        "its person's record is lost; restore a backup": sum(hand.person not in known for hand in usable),
    }
    yield from (f"{counted(n, 'hand')} cannot open the door: {why}" for why, n in unusable.items() if n)
    if drifting := sum(is_drifting(context, hand) for hand in usable):
        yield f"{counted(drifting, 'hand')} drifting toward refusal: see `palmlock users drift`"


def _is_abroad(person: Person, zone: str) -> bool:
    hours, starts, expires = person.hours, person.starts, person.expires
    return bool(
        (hours and hours.zone != zone)
        or (starts and starts.zone != zone)
        or (expires and expires.zone != zone)
    )
