"""What compacting the enrolled samples changes, when each method makes its codes from them.

Usage: compaction.py LISTS IMAGES [METHOD ...]
Each cell has the figure for exact samples, and then that for compact ones.
"""

import sys

import numpy as np
from spoofs import copied

import handid
from support.real_hands import LISTS, HandList, gallery_of, print_table

HEADER = [
    "List",
    "Method",
    "Bytes",
    "Missed",
    "Lost, won",
    "Others in",
    "Prints in",
    "Strangers' p99",
    "p99.9",
]


def compacted(sample):
    return handid.Sample.from_bytes(sample.to_bytes(compact=True))


def trial(enrolled, probes, prints, method):
    """The hands are dealt into two galleries, and each probe is a stranger to the one that lacks it."""
    halves = [half for half in (sorted(enrolled)[::2], sorted(enrolled)[1::2]) if half]
    galleries = [gallery_of(enrolled, half, method=method) for half in halves]
    admitted, others, strangers = set(), 0, []
    for number, (hand, sample) in enumerate(probes):
        for gallery in galleries if sample else ():
            key = gallery.identify(sample).key
            others += key not in (None, hand)
            if key == hand:
                admitted.add(number)
            if hand not in gallery:
                strangers += gallery.scores(sample).values()
    fooled = sum(gallery.identify(sample).key is not None for sample in prints for gallery in galleries)
    tail = [f"{np.percentile(strangers, share):.2f}" if strangers else "none" for share in (99, 99.9)]
    return admitted, [len(probes) - len(admitted), others, fooled, *tail]


def rows_of(hands, methods):
    exact, probes, prints = hands.enrolled(), [], []
    compact, sizes = {}, []
    for hand, samples in exact.items():
        compact[hand] = [compacted(sample) for sample in samples]
        sizes += [len(sample.to_bytes(compact=True)) for sample in samples]
    for row in hands.probes:
        frames = row.frames()
        probes.append((row.hand, hands.sample(*frames)))
        if row.ir and row.visible:
            prints += filter(None, (hands.sample(copied(frame), copied(frame)) for frame in frames))
    for method in methods:
        if method in handid.DOOR_METHODS or not hands.name.endswith("-palms"):
            shown = prints if method in handid.DOOR_METHODS else []
            (before, old), (after, new) = (trial(each, probes, shown, method) for each in (exact, compact))
            missed, *rest = (f"{one}, {other}" for one, other in zip(old, new, strict=True))
            changed = f"{len(before - after)}, {len(after - before)}"
            yield hands.name, method, f"{np.mean(sizes):.0f}", f"{missed} of {len(probes)}", changed, *rest


if __name__ == "__main__":
    every = (HandList.read(sys.argv[1], sys.argv[2], name) for name in LISTS)
    print_table(HEADER, (row for hands in every for row in rows_of(hands, sys.argv[3:] or handid.METHODS)))
