"""Who is enrolled, and who has been removed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from palmlock.store.database import Database
from palmlock.text import name_key

_COLUMNS = "id, name, enrolled, admin, suspended, hours, starts, expires, last_seen, mark"


def new_id() -> str:
    """Random, so that it means the same person or hand on every door that a backup reaches."""
    return os.urandom(16).hex()


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    enrolled: float | None = None  # Unix time; None if the clock was unknown
    admin: bool = False
    suspended: bool = False
    hours: str | None = None  # as operations.hours writes them
    starts: str | None = None  # the first day of entry, ISO
    expires: str | None = None  # the last day of entry, ISO
    last_seen: float | None = None


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Person]:
        return [
            self._person(row)
            for row in self._database.run(f"SELECT {_COLUMNS} FROM people ORDER BY name_key")
        ]

    def named(self, name: str) -> Person | None:
        rows = self._database.run(f"SELECT {_COLUMNS} FROM people WHERE name_key = ?", (name_key(name),))
        return self._person(rows[0]) if rows else None

    def exists(self, person_id: str) -> bool:
        return bool(self._database.run("SELECT 1 FROM people WHERE id = ?", (person_id,)))

    def add(self, person: Person) -> None:
        mark = self._database.key.mark(*_vouched(person))
        self._database.insert("people", (*vars(person).values(), name_key(person.name), mark))

    def update(self, person: Person) -> None:
        """Saves the name and rights. The door keeps last_seen, through seen()."""
        fields = _vouched(person)
        self._database.run(
            "UPDATE people SET name = ?2, admin = ?3, suspended = ?4, hours = ?5, starts = ?6, expires = ?7,"
            " name_key = ?8, mark = ?9 WHERE id = ?1",
            (*fields, name_key(person.name), self._database.key.mark(*fields)),
        )

    def seen(self, person_id: str, time: float) -> None:
        self._database.run("UPDATE people SET last_seen = ? WHERE id = ?", (time, person_id))

    def erase(self, person_id: str) -> None:
        """Takes their hands, samples and codes along."""
        self._database.run("DELETE FROM people WHERE id = ?", (person_id,))

    def _person(self, row: tuple[Any, ...]) -> Person:
        person = Person(row[0], row[1], row[2], bool(row[3]), bool(row[4]), *row[5:-1])
        self._database.check_mark(row[-1], *_vouched(person))
        return person


class Removed:
    """The ids of people and hands that were removed on purpose, which a restore leaves out."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> set[str]:
        return {row[0] for row in self._database.run("SELECT id FROM removed")}

    def any(self) -> bool:
        return bool(self._database.run("SELECT 1 FROM removed LIMIT 1"))

    def add(self, ids: Iterable[str]) -> None:
        """Call it before erasing a hand, so that its aliases are taken too."""
        statement = "INSERT OR IGNORE INTO removed SELECT ?1 UNION SELECT id FROM aliases WHERE hand = ?1"
        with self._database.transaction() as connection:
            connection.executemany(statement, zip(ids))

    def forget(self, ids: Iterable[str]) -> None:
        with self._database.transaction() as connection:
            connection.executemany("DELETE FROM removed WHERE id = ?", zip(ids))


def _vouched(person: Person) -> tuple[str | int | None, ...]:
    return person.id, person.name, person.admin, person.suspended, person.hours, person.starts, person.expires
