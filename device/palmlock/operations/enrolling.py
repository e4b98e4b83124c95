"""Stores a new hand, from files or from the door, and only ever for the person whom it was meant for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

import handid
from palmlock.access.directory import Directory
from palmlock.access.model import HANDS_EACH, MAX_HANDS, MAX_SAMPLES, EnrolledHand, Enrollee, Person, new_id
from palmlock.access.operators import Role
from palmlock.errors import Refused, UserError
from palmlock.operations import permissions
from palmlock.operations.gallery import EnrolledGallery
from palmlock.operations.views import Enrolled
from palmlock.store.samples import Codes, enrolled_with
from palmlock.text import clean_name, name_key, some

if TYPE_CHECKING:
    from handid import Sample
    from palmlock.door.messages import Approval
    from palmlock.operations.call import Call, Change

_CAMERAS = {"ir": "infrared (--ir)", "visible": "visible (--visible)"}


def enrollee_for(
    call: Call, id_or_name: str | None, *, second_hand: bool, admin: bool, anew: bool = False
) -> Enrollee:
    """Settles whom a hand is for. `anew` is for a hand that takes the place of all of theirs."""
    call.store.require()
    if second_hand:
        permissions.require(call.role, Role.MANAGER, "giving anyone a second hand")
    enrollee = _settled(call, id_or_name, second_hand, admin, anew)
    permissions.check_enrollee(call.role, call.directory, enrollee, first=_is_first(call.directory))
    return enrollee


def _settled(call: Call, id_or_name: str | None, second_hand: bool, admin: bool, anew: bool) -> Enrollee:
    if id_or_name is None:
        if second_hand:
            raise UserError("say whose second hand this is")
        return replace(call.context.rights.next_enrollee, admin=admin)
    if not (
        second_hand or anew or call.directory.get(id_or_name) or call.directory.named(Person, id_or_name)
    ):
        _refuse_namesakes(call.directory, id_or_name)
        return Enrollee(clean_name(id_or_name), admin=admin)
    person = call.person(id_or_name)
    enrollee = Enrollee(person.name, person.id, second_hand, admin)
    if not anew:
        _check_room(call.directory, person, enrollee)
    return enrollee


def enrol(
    call: Call,
    enrollee: Enrollee,
    samples: Sequence[Sample],
    *,
    method: str | None = None,
    anew: bool = False,
    approval: Approval | None = None,
) -> Enrolled:
    store, gallery = call.store, gallery_for(call, method)
    shape_only = gallery.method not in handid.DOOR_METHODS
    if not shape_only:
        gallery = call.context.gallery  # Whichever method read the frames, it is the door's that must agree.
    codes = Codes(gallery.method, gallery.matcher.coder, _checked_codes(call, samples, gallery, shape_only))
    stored = enrolled_with((sample.to_bytes(compact=True) for sample in samples), call.time.known())
    with call.change() as change:
        if approval and not call.context.rights.stands(approval):
            raise Refused("the approval for this enrolment no longer holds", "approval_ended")
        if not shape_only:
            _refuse_if_enrolled(call, samples, unless=enrollee.person if anew else None)
        person = _holder(call, change, enrollee, shape_only, anew)
        if len(change.after.hands) >= MAX_HANDS:
            raise Refused(f"the door holds {MAX_HANDS:,} hands, which is its limit", "full")
        hand = EnrolledHand(
            id=new_id(),
            person=person.id,
            enrolled=call.time.known(),
            number=change.free_hand_number(person.id) or HANDS_EACH,
            bands=tuple(sorted(samples[0].bands)),
            samples=len(samples),
            shape_only=shape_only,
        )
        change.put(hand)
        change.writes += [
            lambda: store.samples.add(hand.id, stored),
            lambda: store.samples.cache(hand.id, codes),
        ]
        local, taken = change.after.local, replace(enrollee, admin=False)
        queue = (each for each in local.queue if each != taken and each.person != person.id)
        change.put(replace(local, queue=tuple(queue)))
        hands = len(change.after.hands_of(person.id))
        notes = {"admin": person.admin, "second hand": hands > 1, "shape only": shape_only}
        notes["in place of their earlier hands"] = anew and enrollee.person is not None
        change.log("enrolled", person, ", ".join(note for note in notes if notes[note]) or None)
    return Enrolled(person.name, person.id, hand.id, person.admin, hands, len(samples), shape_only)


def gallery_for(call: Call, method: str | None) -> EnrolledGallery:
    door = call.context.gallery
    if method is None or method == door.method:
        return door
    if method not in handid.METHODS:
        raise UserError(f'"{method[:50]}" is not a method: choose from {", ".join(handid.METHODS)}')
    return EnrolledGallery(call.store, method, door.stranger_chance, door.bands)


def require_bands(call: Call, sample: Sample) -> None:
    needed = call.context.gallery.bands
    if missing := needed - sample.bands:
        wanted = " and ".join(_CAMERAS[band] for band in sorted(missing))
        rig = "two bands" if len(needed) > 1 else "one band"
        raise Refused(f"this door reads {rig}, so it needs the {wanted} band too", "missing_band")


def _refuse_namesakes(directory: Directory, name: str) -> None:
    """A staff list's namesakes bear their numbers. Their bare name would add one without their limits."""
    numbered = (person for person in directory.people.values() if person.employee_number)
    meant = [
        each.name for each in numbered if name_key(each.name) == name_key(f"{name} ({each.employee_number})")
    ]
    if meant:
        raise Refused(f"say which is meant: {some(sorted(meant))}", "name_taken")


def _check_room(directory: Directory, person: Person, enrollee: Enrollee) -> None:
    hands = len(directory.hands_of(person.id))
    if hands >= HANDS_EACH:
        raise Refused(
            f'"{person.name}" has {HANDS_EACH} hands enrolled already: remove or replace one', "full"
        )
    if hands and not enrollee.second_hand:
        raise Refused(
            f'"{person.name}" is already enrolled. For someone else, choose another name. For their other '
            "hand, which gets their rights, add --second-hand, or start from their page in the console",
            "name_taken",
        )


def _checked_codes(
    call: Call, samples: Sequence[Sample], gallery: EnrolledGallery, shape_only: bool
) -> list[bytes]:
    if not 1 <= len(samples) <= MAX_SAMPLES:
        raise UserError(f"a hand takes 1 to {MAX_SAMPLES} samples, not {len(samples)}")
    if len({sample.bands for sample in samples}) > 1:
        raise Refused("every sample of a hand must have the same bands", "missing_band")
    try:
        if not shape_only:
            require_bands(call, samples[0])
            handid.check_enrolment(samples)
        return [gallery.matcher.encode(sample) for sample in samples]
    except handid.Retry as retry:
        raise Refused(f"a sample is too poor to enrol: {retry}", "poor_sample") from None
    except handid.Unfit as unfit:
        raise Refused(str(unfit), "spoof" if unfit.refusal is handid.Refusal.SPOOF else "disagree") from None
    except ValueError as error:
        raise Refused(f"a sample cannot be enrolled: {error}", "poor_sample") from None


def _refuse_if_enrolled(call: Call, samples: Sequence[Sample], unless: str | None) -> None:
    """Under two names, a hand would match both, and the door would refuse it."""
    for sample in samples:
        decision = call.context.gallery.matcher.identify(sample)
        person = call.directory.holder(decision.key or "")
        if person and person.id != unless:
            raise Refused(f'this hand is already enrolled, as "{person.name}"', "already_enrolled")
        if decision.refusal in (handid.Refusal.AMBIGUOUS, handid.Refusal.MISSING_BAND):
            raise Refused("this hand is already enrolled", "already_enrolled")


def _holder(call: Call, change: Change, enrollee: Enrollee, shape_only: bool, anew: bool) -> Person:
    """The person who gets the hand, checked again: much can change while the samples are taken."""
    before = change.before
    if enrollee.person is None:
        name = enrollee.name or f"Person {before.local.last_number + 1}"
        if before.named(Person, name):
            raise Refused(f'someone else has been named "{name}" meanwhile', "name_taken")
        person = Person(id=new_id(), name=name, groups=(before.local.door,), enrolled=call.time.known())
    elif (found := before.people.get(enrollee.person)) is None:
        raise Refused(f'"{enrollee.name}" has been removed meanwhile', "removed")
    else:
        person = found
        if not anew:
            _check_room(before, person, enrollee)
    if anew:
        for hand in before.hands_of(person.id):
            if shape_only and not hand.shape_only:
                raise UserError("a shape-only hand cannot replace one that opens the door")
            change.remove(hand)
    admin = person.admin or enrollee.admin or (not (shape_only or person.visitor) and _is_first(before))
    return change.put(replace(person, admin=admin))


def _is_first(directory: Directory) -> bool:
    """Whether the door is new, or holds nobody but people who were enrolled by shape alone."""
    if any(person.admin for person in directory.people.values()):
        return False
    by_shape = (
        (hands := directory.hands_of(key)) and all(hand.shape_only for hand in hands)
        for key in directory.people
    )
    # Hands without people are what damage left of a door that was in use.
    return not directory.local.commissioned or (all(by_shape) and all(map(directory.holder, directory.hands)))
