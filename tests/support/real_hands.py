"""The lists of real hands, for the long runs."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

import handid
from handid.sample import BANDS
from support.scenes import rows_of

LISTS = ("nir-hands", "visible-hands", "colour-hands", "paired-palms", "tongji-palms")


@dataclass(frozen=True)
class Row:
    hand: str
    enrols: bool
    ir: Path | None
    visible: Path | None

    def frames(self):
        return tuple(path and cv2.imread(str(path), cv2.IMREAD_ANYCOLOR) for path in (self.ir, self.visible))


@dataclass(frozen=True)
class HandList:
    name: str
    rows: list[Row]

    @classmethod
    def read(cls, lists, images, name):
        rows = [
            Row(
                row["hand"],
                row["role"] == "enroll",
                *(Path(images, row[b]) if row[b] else None for b in BANDS),
            )
            for row in rows_of(Path(lists), name)
        ]
        return cls(name, rows)

    @property
    def probes(self):
        return [row for row in self.rows if not row.enrols]

    def sample(self, ir, visible):
        """None for a retry."""
        with suppress(handid.Retry):
            return (handid.extract_palm if self.name.endswith("-palms") else handid.extract)(ir, visible)
        return None

    def enrolled(self):
        """Each hand's samples."""
        samples = defaultdict(list)
        for row in self.rows:
            if row.enrols and (sample := self.sample(*row.frames())):
                samples[row.hand].append(sample)
        return dict(samples)


def gallery_of(enrolled, hands=None):
    gallery = handid.Gallery()
    for hand in hands or enrolled:
        gallery.add(hand, enrolled[hand])
    return gallery


def print_table(header, rows):
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
