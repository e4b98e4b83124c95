"""The enrolled people and their gallery, in memory, so that deciding never waits on the disk."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import handid
from palmlock.store import Store, StoreError
from palmlock.store.hands import Hand
from palmlock.store.people import Person

if TYPE_CHECKING:
    from handid.sample import Band

_BATCH = 64  # hands in one transaction: few commits, yet the audit log gets its turn


@dataclass(frozen=True)
class Snapshot:
    people: dict[str, Person] = field(default_factory=dict)
    hands: dict[str, Hand] = field(default_factory=dict)
    commissioned: bool = True  # Until the store has been read, nobody may enrol unapproved.

    @classmethod
    def of(cls, store: Store) -> Snapshot:
        with store.transaction():
            people = {person.id: person for person in store.people.all()}
            return cls(
                people, {hand.id: hand for hand in store.hands.all()}, bool(people) or store.removed.any()
            )


class Roster:
    """Holds nothing until load(), so that commands which match no hand never import the pipeline."""

    def __init__(self, store: Store, method: str, stranger_chance: float, bands: frozenset[Band]) -> None:
        self.method = method
        self.stranger_chance = stranger_chance
        self.bands = bands
        self.unreadable: set[str] = set()  # hands whose samples are damaged, or of no use to this method
        self._store = store
        self.snapshot = Snapshot()
        self._gallery: handid.Gallery | None = None
        self._in_gallery: dict[str, str] = {}  # hand to person
        # Held from reading the store to the end of apply(), so that an old snapshot never follows a new one.
        self.changing = threading.RLock()

    @property
    def loaded(self) -> bool:
        return self._gallery is not None

    @property
    def gallery(self) -> handid.Gallery:
        if self._gallery is None:
            self.load()
        assert self._gallery is not None
        return self._gallery

    @property
    def needs_approval(self) -> bool:
        """False only on a door that is new or reset. Removing everyone does not hand it to the next comer."""
        return self.snapshot.commissioned

    @property
    def has_admin(self) -> bool:
        people = map(self.person_of, list(self._in_gallery))
        return any(person and person.admin and not person.suspended for person in people)

    def person_of(self, key: str) -> Person | None:
        snapshot = self.snapshot
        hand = snapshot.hands.get(key)
        return snapshot.people.get(hand.person) if hand and self.accepts(hand) else None

    def accepts(self, hand: Hand) -> bool:
        if self.method not in handid.DOOR_METHODS:
            return True
        return not hand.shape_only and self.bands.issubset(hand.bands)

    def is_usable(self, hand: Hand) -> bool:
        return self.accepts(hand) and hand.id not in self.unreadable

    def keep_scores(self, hand: Hand | None) -> None:
        if hand and hand.id in self.snapshot.hands:
            self.snapshot.hands[hand.id] = hand

    def load(self) -> None:
        """Brings the memory into step with the store. It may be called again, as after a fault."""
        with self.changing:
            if self._gallery is None:
                required = self.bands if self.method in handid.DOOR_METHODS else ()
                self._gallery = handid.Gallery(
                    self.method, stranger_chance=self.stranger_chance, required_bands=required
                )
            self.unreadable = set()
            self.apply(Snapshot.of(self._store))

    def apply(self, snapshot: Snapshot) -> None:
        """Rights and removals take hold first, and need no disk."""
        self.snapshot = snapshot
        wanted = {key: hand.person for key, hand in snapshot.hands.items() if self.accepts(hand)}
        self.unreadable = self.unreadable & wanted.keys()
        for key in [key for key, person in self._in_gallery.items() if wanted.get(key) != person]:
            self.gallery.remove(key)
            del self._in_gallery[key]
        missing = [key for key in wanted if key not in self._in_gallery and key not in self.unreadable]
        for start in range(0, len(missing), _BATCH):
            self._admit({key: wanted[key] for key in missing[start : start + _BATCH]})

    def _admit(self, hands: dict[str, str]) -> None:
        store, coder = self._store, self.gallery.coder
        with store.transaction():
            cached = {key: store.hands.cached_codes(key, self.method, coder) for key in hands}
        made = {}
        for key, person in hands.items():
            if self._add(key, cached[key], person):
                continue
            codes = self._encoded(key)
            if self._add(key, codes, person):
                made[key] = codes
            else:
                self.unreadable = self.unreadable | {key}
        if made:
            with suppress(StoreError), store.transaction():  # A full or read-only disk only costs the cache.
                for key, codes in made.items():
                    store.hands.cache_codes(key, self.method, coder, codes)

    def _add(self, key: str, codes: list[bytes] | None, person: str) -> bool:
        if not codes or not all(codes):
            return False
        try:
            self.gallery.add_encoded(key, codes, person)
        except ValueError:
            return False
        self._in_gallery[key] = person
        return True

    def _encoded(self, key: str) -> list[bytes]:
        from palmlock.operations.samples import load_sample

        codes = []
        for data in self._store.hands.samples(key) or ():
            with suppress(ValueError, handid.Retry):
                codes.append(self.gallery.encode(load_sample(data)))
        return codes
