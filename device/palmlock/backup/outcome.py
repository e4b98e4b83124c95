"""What a backup or a restore reports."""

from typing import Literal

from msgspec import Struct

RestoreMode = Literal["restore", "merge", "replace"]


class BackupReport(Struct):
    people: int
    hands: int
    warnings: list[str]


class NightlyReport(BackupReport):
    file: str


class AccessChange(Struct, frozen=True):
    person: str
    id: str
    change: str
    weighty: bool = False  # It is made only once it has been confirmed.


class RestoreReport(Struct):
    added: list[str]
    kept: list[str]
    removed_earlier: list[str]
    erased: list[str]
    renamed: dict[str, str]  # from the backup's name to the name here
    duplicates: dict[str, str]  # the same, for someone whose hand is enrolled here under another record
    changes: list[AccessChange]
    notes: list[str]  # what is not changed, and the owner should know
    recoverable: list[str] = []  # those removed earlier whom `include_removed` would bring back
    log_entries: int = 0
    applied: bool = False
