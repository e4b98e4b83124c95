"""Gets a data folder ready to be opened: makes a store in a new one, and migrates an older store."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from palmlock.access.directory import blank_door
from palmlock.access.model import new_id
from palmlock.door_time import DoorTime
from palmlock.store.database import FORMAT, Database
from palmlock.store.failures import StoreError, StoreFailure, failure, reported
from palmlock.store.files import remove_partials
from palmlock.store.key import Key
from palmlock.store.location import Location
from palmlock.store.records import Records
from palmlock.store.reserve import Owner, read_owner, write_owner
from palmlock.store.samples import Samples


def prepared(location: Location, time: DoorTime) -> tuple[Database, Samples]:
    """Call it with the folder held. A store that has gone is not made anew."""
    with suppress(OSError):
        remove_partials(location.database.resolve())
    if os.path.lexists(location.database):
        database = Database(location.database, Key.read(location.key_file))
        if not (_is_emptied(database.path) or _is_current(database)):
            return _migrated(location, database, time)
    elif _has_had_people(location):
        database = Database(location.database, Key.for_new_store(location.key_file))
    else:
        database = _created(location)
    return database, Samples(database)


def _migrated(location: Location, database: Database, time: DoorTime) -> tuple[Database, Samples]:
    from palmlock.store.migrations import migrate
    from palmlock.store.migrations.postponed import PostponedDatabase, PostponedSamples

    # While the migration is postponed, the reserve keeps the door's id along with any loss of access.
    door = owner.door if (owner := read_owner(location.reserve)) else new_id()
    try:
        migrate(database, time, door)
    except StoreError as error:
        if error.kind not in (StoreFailure.FULL, StoreFailure.READ_ONLY):
            raise
        postponed = PostponedDatabase(database, time, door, error)
        return postponed, PostponedSamples(postponed)
    return database, Samples(database)


def _created(location: Location) -> Database:
    door = new_id()
    write_owner(location.reserve, Owner(door, commissioned=False))  # first, as a key alone means a loss
    database = Database(location.database, Key.for_new_store(location.key_file))
    with database.rebuilt() as fresh:
        Records(fresh).write(blank_door(door))
    return database


def copied(location: Location, scratch: Path) -> Location:
    """Where a copy of the store now is. A folder that has none gives an empty one."""
    copy = Location(scratch, location.key_file)
    with reported(location.database):
        if not location.database.exists():
            if _has_had_people(location):
                raise failure(StoreFailure.MISSING, location.database)
            return Location(scratch)
        original = Database(location.database, Key.read(location.key_file))
        scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy.database.touch(mode=0o600)
        with closing(original.connect()) as source, closing(sqlite3.connect(copy.database)) as target:
            source.backup(target, pages=1024)  # In steps, so that a running door can write between them.
        if location.reserve.exists():
            copy.reserve.write_bytes(location.reserve.read_bytes())
    return copy


def _has_had_people(location: Location) -> bool:
    if os.path.lexists(location.reserve):
        owner = read_owner(location.reserve)
        return owner is None or owner.commissioned
    # Format 1 had no reserve, but made the folder's key only along with a store.
    return location.outside_key is None and os.path.lexists(location.key_file)


def _is_emptied(path: Path) -> bool:
    """A link to nothing is not, as its disk may only be unmounted."""
    with reported(path):
        return path.exists() and not path.stat().st_size


def _is_current(database: Database) -> bool:
    try:
        return database.stored_version() == FORMAT
    except StoreError as error:
        if error.kind is not StoreFailure.DAMAGED:
            raise
        return bool(Records(database).salvaged())  # Its first page is lost, so its rows must tell.
