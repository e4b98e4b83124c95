"""The table of usage figures."""

from collections.abc import Mapping

import msgspec

from palmlock.store import salvage
from palmlock.store.database import Database
from palmlock.usage import Usage

_DECODER = msgspec.json.Decoder(Usage)


def read_usage(database: Database) -> dict[str, Usage]:
    found = {}
    with database.lock:
        for _, key, figures in salvage.rows(database, "usage", 2):
            try:  # suppress() would double the time of 20,000 rows.
                found[key] = _DECODER.decode(figures)
            except (msgspec.DecodeError, TypeError):
                continue
    return found


def write_usage(database: Database, usage: Mapping[str, Usage]) -> None:
    rows = ((key, msgspec.json.encode(figures)) for key, figures in usage.items())
    with database.transaction() as connection:
        connection.executemany("REPLACE INTO usage VALUES (?, ?)", rows)
