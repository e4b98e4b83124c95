"""What a backup holds. A record is a JSON heading, followed by the byte strings that it describes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from palmlock.store.failures import StoreError
from palmlock.store.packing import pack
from palmlock.store.people import Person
from palmlock.store.store import Store
from palmlock.text import counted

PAGE = 2000  # log entries or removed ids in one record


@dataclass
class Export:
    """Yields the store's records, and counts what they hold."""

    store: Store
    people: int = 0
    hands: int = 0
    damaged_hands: int = 0
    damaged_log: bool = False

    def __iter__(self) -> Iterator[bytes]:
        for person in self.store.people.all():
            if record := self._person(person):
                yield record
        removed = sorted(self.store.removed.all())
        for start in range(0, len(removed), PAGE):
            yield _record({"kind": "removed", "ids": removed[start : start + PAGE]})
        after = 0
        try:
            while page := self.store.audit.read(after=after, limit=PAGE):
                yield _record({"kind": "log", "entries": [vars(entry) for _, entry in page]})
                after = page[-1][0]
        except StoreError:  # The log is written most, so it is damaged first. The people matter more.
            self.damaged_log = True

    def warnings(self) -> list[str]:
        losses = {
            f"left out {counted(self.damaged_hands, 'hand')} whose samples are damaged": self.damaged_hands,
            "left out the part of the log that cannot be read": self.damaged_log,
        }
        return [text for text, lost in losses.items() if lost]

    def _person(self, person: Person) -> bytes | None:
        """None if they were removed since the backup began."""
        hands, parts = [], []
        with self.store.transaction():
            if not self.store.people.exists(person.id):
                return None
            for hand in self.store.hands.of(person.id):
                samples = self.store.hands.samples(hand.id)
                if samples is None:
                    self.damaged_hands += 1
                    continue
                caches = self.store.hands.codes_of(hand.id)
                hands.append({"hand": vars(hand), "caches": [(method, coder) for method, coder, _ in caches]})
                parts += [pack(samples), *(pack(codes) for _, _, codes in caches)]
        self.people += 1
        self.hands += len(hands)
        return _record({"kind": "person", "person": vars(person), "hands": hands}, *parts)


def _record(heading: dict[str, Any], *parts: bytes) -> bytes:
    return pack([json.dumps(heading, ensure_ascii=False).encode(), *parts])
