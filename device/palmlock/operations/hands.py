"""Enrolling and identifying hands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace as changed
from typing import TYPE_CHECKING, Any

import handid
from palmlock.errors import UserError
from palmlock.operations.access import barred
from palmlock.operations.drift import is_drifting
from palmlock.operations.naming import take_name
from palmlock.operations.roster import Roster, Snapshot
from palmlock.operations.site import Acting
from palmlock.store.hands import Hand
from palmlock.store.people import Person, new_id
from palmlock.text import clean_name, counted

if TYPE_CHECKING:
    from handid import Sample

HANDS_EACH = 2
MAX_HANDS = 10_000
MAX_SAMPLES = 32
_CAMERAS = {"ir": "infrared (--ir)", "visible": "visible (--visible)"}


class Refused(UserError):
    """An enrolment that stored nothing. The door has a signal for each reason."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class HandOperations(Acting):
    def enrol(
        self,
        name: str | None,
        samples: Sequence[Sample],
        *,
        method: str | None = None,
        admin: bool = False,
        replace: bool = False,
    ) -> dict[str, Any]:
        """Enrols one hand: a new person's, a second one, or with `replace` a person's only one.

        Without a name it takes the next in the queue, else a number. The first person is an admin.
        """
        name = None if name is None else clean_name(name)
        roster = self._roster_for(method)
        shape_only = roster.method not in handid.DOOR_METHODS
        if not shape_only:
            roster = self._site.roster  # Whichever method read the frames, it is the door's that must agree.
        codes = self._checked_codes(samples, roster, shape_only)
        packed = [sample.to_bytes() for sample in samples]
        with roster.changing:
            replaced = self._person(name) if replace and name else None
            if not shape_only:
                self._refuse_if_enrolled(samples, unless=replaced)
            with self._site.change():
                person = self._holder(name or take_name(self._store), admin, shape_only, replace)
                bands = tuple(sorted(samples[0].bands))
                hand = Hand(new_id(), person.id, bands, shape_only, self._site.known_time())
                self._store.hands.add(hand, packed)
                self._store.hands.cache_codes(hand.id, roster.method, roster.gallery.coder, codes)
                hands = len(self._store.hands.of(person.id))
                notes = {"admin": person.admin, "second hand": hands > 1, "shape only": shape_only}
                notes["in place of their earlier hands"] = replaced is not None
                self._audit("enrolled", person, ", ".join(note for note in notes if notes[note]) or None)
        return {
            "person": person.name,
            "hand": hand.id,
            "admin": person.admin,
            "hands": hands,
            "samples": len(samples),
            "shape_only": shape_only,
        }

    def identify(self, sample: Sample, *, method: str | None = None) -> dict[str, Any]:
        """Says whose hand this is. It never opens the door."""
        roster = self._roster_for(method)
        if roster.method in handid.DOOR_METHODS:
            self._require_bands(sample)
        decision = roster.gallery.identify(sample)
        person = roster.person_of(decision.key) if decision.key else None
        return {
            "outcome": "match" if person else "no_match",
            "person": person and person.name,
            "reason": None if person else decision.refusal or handid.Refusal.NO_MATCH,
            "barred": person and barred(person, self._site.now()),
            "method": roster.method,
            "score": float(decision.score),
            "threshold": float(decision.threshold),
        }

    def remove(self, name: str, number: int) -> None:
        """Erases one hand, by its number in people.show(). The person and their rights stay."""
        with self._site.change():
            person = self._person(name)
            hands = self._store.hands.of(person.id)
            if not 1 <= number <= len(hands):
                raise UserError(f'"{person.name}" has {counted(len(hands), "hand")}, so no hand {number}')
            self._erase(hands[number - 1])
            self._audit("hand_removed", person, f"hand {number}")

    def drift(self) -> list[dict[str, Any]]:
        """How far each used hand's scores clear the threshold, the most worn first."""
        snapshot = Snapshot.of(self._store)
        numbers = dict.fromkeys(snapshot.people, 0)
        rows: list[dict[str, Any]] = []
        for hand in snapshot.hands.values():
            numbers[hand.person] += 1
            if hand.matches:
                who = {"person": snapshot.people[hand.person].name, "hand": numbers[hand.person]}
                margins = {"matches": hand.matches, "usual": hand.usual, "recent": hand.recent}
                rows.append(who | margins | {"drifting": is_drifting(hand)})
        return sorted(rows, key=lambda row: (not row["drifting"], row["recent"] / max(row["usual"], 1e-9)))

    def _roster_for(self, method: str | None) -> Roster:
        door = self._site.roster
        if method is None or method == door.method:
            return door
        if method not in handid.METHODS:
            raise UserError(f'"{method[:50]}" is not a method: choose from {", ".join(handid.METHODS)}')
        return Roster(self._store, method, door.stranger_chance, door.bands)

    def _require_bands(self, sample: Sample) -> None:
        needed = self._site.roster.bands
        if missing := needed - sample.bands:
            rig = "two cameras" if len(needed) > 1 else "one camera"
            wanted = " and ".join(_CAMERAS[band] for band in sorted(missing))
            raise Refused("missing_band", f"this door has {rig}, so it needs the {wanted} band too")

    def _checked_codes(self, samples: Sequence[Sample], roster: Roster, shape_only: bool) -> list[bytes]:
        if not 1 <= len(samples) <= MAX_SAMPLES:
            raise UserError(f"a hand takes 1 to {MAX_SAMPLES} samples, not {len(samples)}")
        if len({sample.bands for sample in samples}) > 1:
            raise Refused("missing_band", "every sample of a hand must have the same bands")
        try:
            if not shape_only:
                self._require_bands(samples[0])
                handid.check_enrolment(samples)
            return [roster.gallery.encode(sample) for sample in samples]
        except handid.Retry as retry:
            raise Refused("poor_sample", f"a sample is too poor to enrol: {retry}") from None
        except handid.Unfit as unfit:
            raise Refused(
                "spoof" if unfit.refusal is handid.Refusal.SPOOF else "disagree", str(unfit)
            ) from None
        except ValueError as error:
            raise Refused("poor_sample", f"a sample cannot be enrolled: {error}") from None

    def _refuse_if_enrolled(self, samples: Sequence[Sample], unless: Person | None) -> None:
        """Under two names, a hand would match both, and the door would refuse it."""
        roster = self._site.roster
        for sample in samples:
            decision = roster.gallery.identify(sample)
            person = roster.person_of(decision.key) if decision.key else None
            if person and not (unless and unless.id == person.id):
                raise Refused("already_enrolled", f'this hand is already enrolled, as "{person.name}"')
            if decision.refusal in (handid.Refusal.AMBIGUOUS, handid.Refusal.MISSING_BAND):
                raise Refused("already_enrolled", "this hand is already enrolled")

    def _holder(self, name: str, admin: bool, shape_only: bool, replace: bool) -> Person:
        """The person who gets the new hand, with room made for it."""
        person = self._store.people.named(name)
        hands = self._store.hands.of(person.id) if person else []
        if replace:
            if shape_only and not all(hand.shape_only for hand in hands):
                raise UserError("a shape-only hand cannot replace one that opens the door")
            for hand in hands:
                self._erase(hand)
        elif len(hands) >= HANDS_EACH:
            raise Refused("full", f'"{name}" has {HANDS_EACH} hands enrolled already: remove or replace one')
        if self._store.hands.count() >= MAX_HANDS:
            raise Refused("full", f"the door holds {MAX_HANDS:,} hands, which is its limit")
        if not (admin or shape_only or self._store.hands.count(shape_only=False)):
            admin = not any(other.admin for other in self._store.people.all())
        if person is None:
            person = Person(new_id(), name, self._site.known_time(), admin)
            self._store.people.add(person)
        elif admin and not person.admin:
            person = changed(person, admin=True)
            self._store.people.update(person)
        return person

    def _erase(self, hand: Hand) -> None:
        self._store.removed.add([hand.id])
        self._store.hands.erase(hand.id)
