"""`python -m palmlock.store.downgrade FORMAT`: the installer runs it before it starts an earlier release."""

import sys

from palmlock.clock import SystemClock
from palmlock.door_time import DoorTime
from palmlock.errors import UserError
from palmlock.settings.loading import load_settings
from palmlock.store.database import FORMAT, Database
from palmlock.store.key import Key
from palmlock.store.location import Location
from palmlock.store.migrations import STEPS, roll_back
from palmlock.store.records import Note
from palmlock.store.reserve import Reserve, read_owner
from palmlock.store.store import Store
from palmlock.text import printable


def downgrade(location: Location, time: DoorTime, target: int) -> list[str]:
    """Returns what the owner should know. A store that is already that old is left alone."""
    if target not in (*STEPS, FORMAT):
        raise UserError(f"there is no format {target}")
    database = location.database
    if database.exists():
        key = Key.read(location.key_file)
        if Database(database, key).stored_version() <= target and not _awaits_a_change(location, key):
            return []
    with Store.open(location, time) as store:
        store.check()  # The earlier release would take a missing store for a new door.
        store.commit()
        return roll_back(store.database, target, time)


def _awaits_a_change(location: Location, key: Key) -> bool:
    """Access taken away while a migration was postponed is only in the reserve, which format 1 ignores."""
    owner = read_owner(location.reserve)
    held = Reserve(location.reserve, key).read(owner.door).records if owner else []
    return not all(isinstance(record, Note) for record in held)


def main() -> None:
    try:
        settings = load_settings(None).store
        time = DoorTime(SystemClock(), settings.time_zone)
        for notice in downgrade(Location.of(settings), time, int(sys.argv[1])):
            print(printable(notice))
    except UserError as error:
        sys.exit(f"palmlock: {error}")


if __name__ == "__main__":
    main()
