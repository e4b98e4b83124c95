"""Lets a hand's template follow the hand, by keeping a few of its clearest matches beside the originals."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import handid
from palmlock.access.model import EnrolledHand
from palmlock.store.samples import StoredSample

if TYPE_CHECKING:
    from handid import Sample
    from palmlock.operations.call import Call, Change

REST_SECONDS = 24 * 3600.0  # between changes to a hand that has all the samples it may: each is a write


def adapt(call: Call, hand_id: str, sample: Sample, threshold: float) -> None:
    """Adds a sample that has just opened the door as this hand, if the pipeline's rule allows it."""
    store, hand = call.store, call.directory.hands.get(hand_id)
    if hand is None or call.context.gallery.method != "default":
        return
    stored, now = store.samples_of(hand.id), call.time.known()
    added = [each for each in stored if each.origin == "adapted"]
    if len(added) >= handid.MAX_ADAPTED and (now is None or abs(now - (added[-1].taken or 0)) < REST_SECONDS):
        return
    originals = _loaded([each for each in stored if each.origin == "enrolled"])
    if not handid.worth_adding(sample, threshold, originals, _loaded(added)):
        return
    new = StoredSample(
        max(hand.samples, stored[-1].number + 1), now, "adapted", sample.to_bytes(compact=True)
    )
    with call.change() as change:
        if change.before.hands.get(hand.id) == hand:  # It may have been erased or reset meanwhile.
            _drop(call, change, hand, added[: 1 - handid.MAX_ADAPTED])
            change.writes.append(lambda: store.samples.add(hand.id, [new]))
            change.log("hand_adapted", change.before.holder(hand.id), f"hand {hand.number}")


def unadapt(call: Call, change: Change, hand: EnrolledHand) -> int:
    """Leaves a hand with the samples that it was enrolled with, and returns how many others it had."""
    added = [each for each in call.store.samples_of(hand.id) if each.origin == "adapted"]
    if added:
        _drop(call, change, hand, added)
        change.log("adapting_undone", change.before.holder(hand.id), f"hand {hand.number}")
    return len(added)


def _drop(call: Call, change: Change, hand: EnrolledHand, samples: list[StoredSample]) -> None:
    change.put(hand, touch=True)  # so that the gallery codes it again
    change.writes.append(lambda: call.store.samples.remove(hand.id, [each.number for each in samples]))


def _loaded(stored: list[StoredSample]) -> list[Sample]:
    from palmlock.backup.samples import load_sample

    samples = []
    for each in stored:
        with suppress(ValueError):
            samples.append(load_sample(each.data))
    return samples
