"""The [store] section: the key, the audit log's bound and the door's time zone."""

from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from palmlock.settings.section import Section, within


def _absolute(path: Path | None) -> Path | None:
    if path is not None and not path.is_absolute():
        raise ValueError("must be an absolute path, since the daemon and commands run in different folders")
    return path


def _known_zone(name: str | None) -> str | None:
    if name is not None:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone: see `timedatectl list-timezones`") from None
    return name


class StoreSettings(Section, frozen=True):
    key_file: Annotated[
        Path | None, _absolute, "The file that holds the store's key, when there is no systemd credential."
    ] = None
    log_entries: Annotated[int, within(1000, 1_000_000), "The audit log keeps this many newest entries."] = (
        100_000
    )
    log_days: Annotated[
        Annotated[int, within(1, 36_500)] | None, "Log entries are dropped once they are this many days old."
    ] = None
    time_zone: Annotated[
        str | None, _known_zone, "The zone of hours and dates, such as `Europe/Madrid`; else the system's."
    ] = None
