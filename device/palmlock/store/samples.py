"""Each hand's samples, one dated row each, and its cached codes. Both are sealed."""

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from palmlock.store import salvage
from palmlock.store.database import Database
from palmlock.store.failures import StoreError, StoreFailure
from palmlock.store.packing import pack, unpack


class StoredSample(Struct, frozen=True):
    number: int  # from 0; those that the hand was enrolled with come first
    taken: float | None
    origin: Literal["enrolled", "adapted"]
    data: bytes  # from Sample.to_bytes(). It is only ever copied, since compacting it again would lose more.

    def as_npz(self) -> bytes:
        """The same sample in the form that NumPy and format 1 read. What is no sample stays as it is."""
        from handid.sample import Sample
        from handid.sample_formats import is_compact

        with suppress(ValueError):
            if is_compact(self.data):
                return Sample.from_bytes(self.data).to_bytes()
        return self.data


class Codes(Struct, frozen=True):
    """A method's reading of a hand's samples. It can be made again from them."""

    method: str
    coder: str
    codes: list[bytes]


def enrolled_with(samples: Iterable[bytes], taken: float | None) -> list[StoredSample]:
    return [StoredSample(number, taken, "enrolled", data) for number, data in enumerate(samples)]


class Samples:
    """Reading passes over what is damaged."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._key = database.key

    def of(self, hand_id: str) -> list[StoredSample]:
        query = "SELECT {} FROM samples WHERE hand = ? {} ORDER BY number"
        with self._database.lock:
            rows = self._readable(query.format("*", ""), hand_id)
            if not rows and self._database.damaged:  # One bad page spoils the whole query.
                numbers = self._readable(query.format("number", ""), hand_id)
                one = query.format("*", "AND number = ?")
                rows = [row for (number,) in numbers for row in self._readable(one, hand_id, number)]
        return [sample for row in rows if (sample := self._sample(*row))]

    def hands(self) -> set[str]:
        """Those that have any sample."""
        return {hand for (hand,) in self._database.run("SELECT DISTINCT hand FROM samples")}

    def add(self, hand_id: str, samples: Iterable[StoredSample]) -> None:
        """The codes that were made without them go."""
        with self._database.transaction():
            for sample in samples:
                fields = hand_id, sample.number, sample.taken, sample.origin
                self._database.put("samples", (*fields, self._key.seal(sample.data, _place(*fields))))
            self._database.run("DELETE FROM codes WHERE hand = ?", (hand_id,))

    def remove(self, hand_id: str, numbers: Iterable[int]) -> None:
        """The codes that were made with them go too."""
        with self._database.transaction():
            for number in numbers:
                self._database.run("DELETE FROM samples WHERE hand = ? AND number = ?", (hand_id, number))
            self._database.run("DELETE FROM codes WHERE hand = ?", (hand_id,))

    def cache(self, hand_id: str, codes: Codes) -> None:
        """Takes the place of the method's codes from any other coder."""
        sealed = self._key.seal(pack(codes.codes), f"codes {hand_id} {codes.coder}")
        self._database.put("codes", (hand_id, codes.method, codes.coder, sealed))

    def cached(self, hand_id: str, method: str, coder: str) -> list[bytes] | None:
        query = "SELECT * FROM codes WHERE hand = ? AND method = ? AND coder = ?"
        rows = self._readable(query, hand_id, method, coder)
        codes = self._codes(*rows[0]) if rows else None
        return codes.codes if codes else None

    def caches(self, hand_id: str) -> list[Codes]:
        rows = self._readable("SELECT * FROM codes WHERE hand = ?", hand_id)
        return [codes for row in rows if (codes := self._codes(*row))]

    def _codes(self, hand_id: str, method: str, coder: str, sealed: bytes) -> Codes | None:
        packed = self._key.unseal(sealed, f"codes {hand_id} {coder}")
        return None if packed is None else Codes(method, coder, unpack(packed))

    def salvage_samples(self, source: Database, hands: Container[str]) -> None:
        """Copies these hands' intact samples from a database that may be damaged."""
        for _, *row in salvage.rows(source, "samples", 5):
            if row[0] in hands and self._sample(*row):
                self._database.put("samples", row)

    def salvage_codes(self, source: Database, hands: Container[str]) -> None:
        for _, *row in salvage.rows(source, "codes", 4):
            if row[0] in hands and self._codes(*row):
                self._database.put("codes", row)

    def _sample(
        self, hand_id: str, number: int, taken: Any, origin: Any, sealed: bytes
    ) -> StoredSample | None:
        data = self._key.unseal(sealed, _place(hand_id, number, taken, origin))
        return None if data is None else StoredSample(number, taken, origin, data)

    def _readable(self, query: str, *values: object) -> Sequence[Any]:
        try:
            return self._database.run(query, values)
        except StoreError as error:
            if error.kind is not StoreFailure.DAMAGED:
                raise
            return ()


def _place(hand_id: str, number: int, taken: object, origin: str) -> str:
    # SQLite may keep a whole number of seconds as an integer.
    return f"sample {hand_id} {number} {float(taken) if isinstance(taken, int) else taken} {origin}"
