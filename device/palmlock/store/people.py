"""Who is enrolled, and who has been removed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from palmlock.store.database import Database
from palmlock.text import name_key

_COLUMNS = "id, name, enrolled, admin, suspended, hours, starts, expires, last_seen"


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
            _person(row) for row in self._database.run(f"SELECT {_COLUMNS} FROM people ORDER BY name_key")
        ]

    def named(self, name: str) -> Person | None:
        rows = self._database.run(f"SELECT {_COLUMNS} FROM people WHERE name_key = ?", (name_key(name),))
        return _person(rows[0]) if rows else None

    def count(self) -> int:
        return self._database.run("SELECT count(*) FROM people")[0][0]

    def add(self, person: Person) -> None:
        self._database.insert("people", (*vars(person).values(), name_key(person.name)))

    def update(self, person: Person) -> None:
        """Saves the name and rights. The door keeps last_seen, through seen()."""
        rights = person.admin, person.suspended, person.hours, person.starts, person.expires
        self._database.run(
            "UPDATE people SET name = ?, name_key = ?, admin = ?, suspended = ?, hours = ?, starts = ?,"
            " expires = ? WHERE id = ?",
            (person.name, name_key(person.name), *rights, person.id),
        )

    def seen(self, person_id: str, time: float) -> None:
        self._database.run("UPDATE people SET last_seen = ? WHERE id = ?", (time, person_id))

    def erase(self, person_id: str) -> None:
        """Takes their hands, samples and codes along."""
        self._database.run("DELETE FROM people WHERE id = ?", (person_id,))


class Removed:
    """The ids of people and hands that were removed on purpose, which a restore leaves out."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> set[str]:
        return {row[0] for row in self._database.run("SELECT id FROM removed")}

    def any(self) -> bool:
        return bool(self._database.run("SELECT 1 FROM removed LIMIT 1"))

    def add(self, ids: Iterable[str]) -> None:
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO removed VALUES (?)", zip(ids))

    def forget(self, ids: Iterable[str]) -> None:
        with self._database.transaction() as connection:
            connection.executemany("DELETE FROM removed WHERE id = ?", zip(ids))


def _person(row: tuple[Any, ...]) -> Person:
    return Person(row[0], row[1], row[2], bool(row[3]), bool(row[4]), *row[5:])
