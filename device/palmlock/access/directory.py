"""All of a door's records, with the indexes that deciding needs."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from datetime import date
from typing import Self, TypeVar, cast

from palmlock.access.model import (
    LOCAL,
    Credential,
    Door,
    EnrolledHand,
    Holiday,
    Local,
    Named,
    Person,
    Record,
)
from palmlock.text import name_key

R = TypeVar("R", bound=Record)
N = TypeVar("N", bound=Named)


class Directory:
    """Once other threads can see it, it never changes: a changed copy takes its place."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records: dict[str, Record] = {}
        self._kinds: dict[type, dict[str, Record]] = {}
        self._names: dict[tuple[type, str], str] = {}
        self._held: dict[str, tuple[Credential, ...]] = {}
        for record in records:
            self.put(record)

    def __iter__(self) -> Iterator[Record]:
        return iter(self._records.values())

    @property
    def local(self) -> Local:
        return self.of(Local)[LOCAL]

    @property
    def door(self) -> Door:
        return self.of(Door)[self.local.door]

    @property
    def people(self) -> Mapping[str, Person]:
        return self.of(Person)

    @property
    def hands(self) -> Mapping[str, EnrolledHand]:
        return self.of(EnrolledHand)

    def get(self, record_id: str) -> Record | None:
        return self._records.get(record_id)

    def of(self, kind: type[R]) -> Mapping[str, R]:
        return cast("dict[str, R]", self._kinds.get(kind, {}))

    def named(self, kind: type[N], name: str) -> N | None:
        return self.of(kind).get(self._names.get((kind, name_key(name)), ""))

    def credentials_of(self, person_id: str) -> list[Credential]:
        return [*self._held.get(person_id, ())]

    def hands_of(self, person_id: str) -> list[EnrolledHand]:
        hands = [each for each in self.credentials_of(person_id) if isinstance(each, EnrolledHand)]
        return sorted(hands, key=lambda hand: hand.number)

    def holder(self, credential_id: str) -> Person | None:
        credential = self.get(credential_id)
        return self.people.get(credential.person) if isinstance(credential, Credential) else None

    def is_holiday(self, day: date) -> bool:
        return any(holiday.day == day for holiday in self.of(Holiday).values())

    def copy(self) -> Self:
        twin = copy(self)
        twin._records, twin._names, twin._held = self._records.copy(), self._names.copy(), self._held.copy()
        twin._kinds = {kind: records.copy() for kind, records in self._kinds.items()}
        return twin

    def put(self, record: Record) -> None:
        key, kind = record.id, type(record)
        if key in self._records:
            self._unlist(self._records[key])
        if kind not in self._kinds:
            self._kinds[kind] = {}
        self._records[key] = self._kinds[kind][key] = record
        if isinstance(record, Named):
            self._names[kind, name_key(record.name)] = key
        elif isinstance(record, Credential):
            self._held[record.person] = (*self._held.get(record.person, ()), record)

    def _unlist(self, record: Record) -> None:
        del self._kinds[type(record)][record.id]
        if isinstance(record, Named):
            key = type(record), name_key(record.name)
            if self._names.get(key) == record.id:
                del self._names[key]
        elif isinstance(record, Credential):
            self._held[record.person] = tuple(
                each for each in self._held[record.person] if each is not record
            )


def blank_door(door_id: str) -> list[Record]:
    return [Local(door=door_id, revision=1), Door(id=door_id, name="This door", revision=1)]
