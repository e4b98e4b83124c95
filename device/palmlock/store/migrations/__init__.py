"""Takes a store from one format to the next, or back.

Each step writes a whole new file beside the old one and then renames it, so a kill at any point leaves the
store in the one format or the other.
"""

from collections.abc import Callable
from dataclasses import dataclass

from palmlock.door_time import DoorTime
from palmlock.store.database import FORMAT, Database
from palmlock.store.failures import StoreError, StoreFailure
from palmlock.store.migrations.format_1 import downgrade, upgrade


@dataclass(frozen=True)
class Migration:
    """From a format to the one after it."""

    up: Callable[[Database, DoorTime, str], None]  # also takes an id for a door that has none
    down: Callable[[Database, DoorTime], list[str]]  # returns what the earlier format cannot hold, in words
    recognises: Callable[[Database], bool]  # a store of the earlier format, by its rows alone


STEPS = {1: Migration(upgrade.upgrade, downgrade.downgrade, upgrade.recognises)}


def migrate(database: Database, time: DoorTime, door: str) -> None:
    for version in range(_version(database), FORMAT):
        try:
            STEPS[version].up(Database(database.path, database.key, version), time, door)
        except StoreError as error:
            if error.kind not in (StoreFailure.FULL, StoreFailure.READ_ONLY):
                raise
            why = f"the store must be copied to bring it from format {version} to {FORMAT}, but {error}"
            raise StoreError(error.kind, why) from None


def roll_back(database: Database, target: int, time: DoorTime) -> list[str]:
    return [
        notice
        for version in reversed(range(target, FORMAT))
        for notice in STEPS[version].down(Database(database.path, database.key, version + 1), time)
    ]


def _version(database: Database) -> int:
    """Also checks the key."""
    try:
        version = database.stored_version()
        Database(database.path, database.key, version).run("SELECT 1")
    except StoreError as error:
        if error.kind in (StoreFailure.DAMAGED, StoreFailure.KEY):
            for version, step in STEPS.items():
                if step.recognises(Database(database.path, database.key, version)):
                    return version
        raise
    return version
