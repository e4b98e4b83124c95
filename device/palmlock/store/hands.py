"""Enrolled hands: their samples and their cached codes, both sealed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from palmlock.store.database import Database
from palmlock.store.packing import pack, unpack

USUAL_OVER = 10  # matches that set a hand's usual margin
RECENT_WEIGHT = 0.2  # of the newest match in the recent margin


@dataclass(frozen=True)
class Hand:
    id: str  # its key in the gallery
    person: str  # Person.id
    bands: tuple[str, ...]
    shape_only: bool = False  # enrolled by the mobile method, so never offered to the door
    enrolled: float | None = None
    # By how much its matches cleared the threshold: at first, and lately.
    matches: int = 0
    usual: float = 0.0
    recent: float = 0.0


class Hands:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._key = database.key

    def all(self) -> list[Hand]:
        return [self._hand(row) for row in self._database.run("SELECT * FROM hands ORDER BY rowid")]

    def of(self, person_id: str) -> list[Hand]:
        rows = self._database.run("SELECT * FROM hands WHERE person = ? ORDER BY rowid", (person_id,))
        return [self._hand(row) for row in rows]

    def count(self, *, shape_only: bool = True) -> int:
        """How many there are, with or without the shape-only ones."""
        return self._database.run("SELECT count(*) FROM hands WHERE shape_only <= ?", (shape_only,))[0][0]

    def add(self, hand: Hand, samples: Sequence[bytes]) -> None:
        row = vars(hand) | {"bands": " ".join(hand.bands), "mark": self._key.mark(*_vouched(hand))}
        with self._database.transaction():
            self._database.insert("hands", list(row.values()))
            self._database.insert("samples", (hand.id, self._key.seal(pack(samples), f"samples {hand.id}")))

    def give(self, hand: Hand, person_id: str) -> None:
        mark = self._key.mark(*_vouched(replace(hand, person=person_id)))
        self._database.run("UPDATE hands SET person = ?, mark = ? WHERE id = ?", (person_id, mark, hand.id))

    def add_alias(self, hand_id: str, alias: str) -> None:
        """Notes that a backup has this hand under another id."""
        self._database.insert("aliases", (alias, hand_id), verb="REPLACE")

    def erase(self, hand_id: str) -> None:
        self._database.run("DELETE FROM hands WHERE id = ?", (hand_id,))

    def matched(self, hand_id: str, margin: float) -> Hand | None:
        """Counts a match that cleared the threshold by `margin`. None if the hand is gone."""
        rows = self._database.run(
            "UPDATE hands SET matches = matches + 1,"
            " usual = usual + iif(matches < ?2, (?1 - usual) / (matches + 1), 0),"
            " recent = recent + (?1 - recent) * max(?3, 1.0 / (matches + 1)) WHERE id = ?4 RETURNING *",
            (margin, USUAL_OVER, RECENT_WEIGHT, hand_id),
        )
        return self._hand(rows[0]) if rows else None

    def samples(self, hand_id: str) -> list[bytes] | None:
        """None if the hand is gone or its samples are damaged."""
        rows = self._database.run("SELECT sealed FROM samples WHERE hand = ?", (hand_id,))
        return self._opened(rows[0][0], f"samples {hand_id}") if rows else None

    def cache_codes(self, hand_id: str, method: str, coder: str, codes: Sequence[bytes]) -> None:
        """Takes the place of the method's codes from any other coder."""
        sealed = self._key.seal(pack(codes), f"codes {hand_id} {coder}")
        self._database.insert("codes", (hand_id, method, coder, sealed), verb="REPLACE")

    def cached_codes(self, hand_id: str, method: str, coder: str) -> list[bytes] | None:
        """None unless there are intact codes from this coder."""
        query = "SELECT sealed FROM codes WHERE hand = ? AND method = ? AND coder = ?"
        rows = self._database.run(query, (hand_id, method, coder))
        return self._opened(rows[0][0], f"codes {hand_id} {coder}") if rows else None

    def codes_of(self, hand_id: str) -> list[tuple[str, str, list[bytes]]]:
        """The hand's intact codes, each with its method and coder."""
        rows = self._database.run("SELECT method, coder, sealed FROM codes WHERE hand = ?", (hand_id,))
        return [
            (method, coder, codes)
            for method, coder, sealed in rows
            if (codes := self._opened(sealed, f"codes {hand_id} {coder}"))
        ]

    def _opened(self, sealed: object, place: str) -> list[bytes] | None:
        packed = self._key.unseal(sealed, place)
        return None if packed is None else unpack(packed)

    def _hand(self, row: tuple[Any, ...]) -> Hand:
        hand = Hand(row[0], row[1], tuple(str(row[2]).split()), bool(row[3]), *row[4:-1])
        self._database.check_mark(row[-1], *_vouched(hand))
        return hand


def _vouched(hand: Hand) -> tuple[str | int, ...]:
    return hand.id, hand.person, hand.shape_only, *hand.bands
