"""Tells what a restore changes about who may enter, by comparing the records before and after it."""

from collections.abc import Iterator

from palmlock.access.cards import ending
from palmlock.access.directory import Directory
from palmlock.access.model import Card, Credential, Door, EnrolledHand, Holiday, Person, Removal, name_digest
from palmlock.access.wording import rights
from palmlock.backup.outcome import AccessChange, RestoreReport
from palmlock.backup.restoring import Restoration
from palmlock.text import counted


def report_on(restoration: Restoration, zone: str, *, foreign: bool) -> RestoreReport:
    """A `foreign` backup is another door's, so what it gives was never granted at this one."""
    here, there, after = restoration.here, restoration.there, restoration.draft.after
    pairs = [(there.people[saved], after.people[ours]) for saved, ours in restoration.counterparts.items()]
    same = [(saved, ours) for saved, ours in pairs if saved.id == ours.id]
    return RestoreReport(
        added=sorted(ours.name for _, ours in same if ours.id not in here.people),
        kept=sorted(ours.name for _, ours in same if ours.id in here.people),
        removed_earlier=sorted(person.name for person in restoration.removed_earlier),
        erased=sorted(person.name for person in here.people.values() if person.id not in after.people),
        renamed={
            saved.name: ours.name
            for saved, ours in same
            if saved.name != ours.name and (ours.id not in here.people or restoration.mode == "replace")
        },
        duplicates={saved.name: ours.name for saved, ours in pairs if saved.id != ours.id},
        changes=sorted(_changes(restoration, zone, foreign), key=lambda change: change.person),
        notes=[*_notes(restoration, pairs, zone), *changes_to_the_door(here, after)],
    )


def _changes(restoration: Restoration, zone: str, foreign: bool) -> Iterator[AccessChange]:
    here, after = restoration.here, restoration.draft.after
    for person in here.people.values():
        if person.id not in after.people:
            yield AccessChange(person.name, person.id, "erased, as the backup does not have them", True)
    for person in after.people.values():
        held, now = after.credentials_of(person.id), rights(after, person, zone)
        if (was := here.people.get(person.id)) is None:
            shows = ", ".join(map(_called, held)) or "no hand"
            yield AccessChange(
                person.name, person.id, f"added, with {shows}: {now}", foreign and person.admin
            )
            continue
        if (before := rights(here, was, zone)) != now:
            yield AccessChange(person.name, person.id, f"was {before}; now {now}", True)
        if was.name != person.name:
            yield AccessChange(person.name, person.id, f"was named {was.name}", True)
        had = {credential.id: credential for credential in here.credentials_of(person.id)}
        for gained in held:
            if had.pop(gained.id, None) is None:
                # On its own door, a backup can only give back to someone what was theirs.
                own = (
                    restoration.mode == "restore"
                    and not foreign
                    and restoration.there.holder(gained.id) == (restoration.there.people.get(person.id))
                )
                yield AccessChange(person.name, person.id, f"gets {_called(gained)} from the backup", not own)
        for lost in had.values():
            left = "" if held else ", and has no hand left" * isinstance(lost, EnrolledHand)
            yield AccessChange(person.name, person.id, f"loses {_called(lost)}{left}", True)


def _notes(restoration: Restoration, pairs: list[tuple[Person, Person]], zone: str) -> Iterator[str]:
    here, there, after = restoration.here, restoration.there, restoration.draft.after
    for saved, ours in pairs:
        theirs, kept = rights(there, saved, zone), rights(after, ours, zone)
        if theirs != kept:
            yield f'{ours.name} keeps the rights that they have here ({kept}); the backup has "{theirs}"'
        for hand in there.hands_of(saved.id):
            if isinstance(after.get(hand.id), Removal) and hand.id not in restoration.twins:
                left = "" if after.hands_of(ours.id) else ", so they have no hand"
                yield f"hand {hand.number} of {ours.name} was erased from this door, and is left out{left}"
    for person, credential, why in restoration.left_out:
        yield f"{_called(credential)} of {person.name} is left out: {why}"
    yield from restoration.employees.notes
    if len(there.of(Door)) > 1 and here.of(Door).keys().isdisjoint(
        there.of(Door).keys() - {there.local.door}
    ):
        yield (
            f"the backup is of {there.door.name}, a door of a site. Restoring does not join that site, so "
            "its removals will not reach this door: see `palmlock site invite`"
        )
    removals = [each for each in there.of(Removal).values() if each.final and not each.into]
    ids, names = {each.id for each in removals}, {each.name_digest for each in removals}
    matched = set(restoration.counterparts.values())
    for person in after.people.values():
        hands = [hand for hand in after.hands_of(person.id) if not ids.isdisjoint((hand.id, *hand.aliases))]
        if person.id in ids or (person.id not in matched and (hands or name_digest(person.name) in names)):
            yield f"{person.name} was removed from the backup's door, but is still here: see `users remove`"
        else:
            for hand in hands:
                yield f"hand {hand.number} of {person.name} was removed from the backup's door only"


def changes_to_the_door(here: Directory, after: Directory) -> Iterator[str]:
    if (added := len(after.of(Holiday).keys() - here.of(Holiday).keys())) > 0:
        yield f"the backup brings {counted(added, 'holiday')}, on which weekly hours are closed"
    if (gone := len(here.of(Holiday).keys() - after.of(Holiday).keys())) > 0:
        yield f"the backup lacks {counted(gone, 'holiday')}, on which weekly hours now hold"
    if (plan := after.door.open_hours) and plan != here.door.open_hours:
        yield f"the door takes the backup's open hours, and stands open {plan.hours}"
    if after.door.mode != here.door.mode:
        yield "the door takes the backup's lockdown, or its need for a second factor"


def _called(credential: Credential) -> str:
    if isinstance(credential, EnrolledHand):
        return f"hand {credential.number}"
    return f"the card ending {ending(credential.number)}" if isinstance(credential, Card) else "the PIN"
