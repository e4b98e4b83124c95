"""Backup, restore and factory reset."""

from typing import Any, BinaryIO, Literal

from palmlock.errors import UserError
from palmlock.operations.site import Acting
from palmlock.store import StoreError
from palmlock.text import counted

Mode = Literal["restore", "merge", "replace"]
MIN_PASSPHRASE = 8


class BackupOperations(Acting):
    def write(self, file: BinaryIO, passphrase: str) -> dict[str, Any]:
        """Writes everyone, who was removed and the log, a person at a time, so the door never waits long."""
        from palmlock.store.archive import write_archive
        from palmlock.store.records import Export

        if len(passphrase.strip()) < MIN_PASSPHRASE:
            raise UserError(f"a backup's passphrase must have at least {MIN_PASSPHRASE} characters")
        export = Export(self._store)
        try:
            write_archive(file, passphrase, export)
        except OSError as error:
            raise UserError(f"cannot write the backup: {error.strerror or error}") from None
        warnings = export.warnings()
        try:
            self._audit("backup", reason=counted(export.people, "person", "people"))
        except StoreError as error:  # A failing card is when a backup is needed most.
            warnings.append(f"the backup is sound, but is not in the log: {error}")
        return {"people": export.people, "hands": export.hands, "warnings": warnings}

    def restore(
        self, file: BinaryIO, passphrase: str, *, mode: Mode = "restore", include_removed: bool = False
    ) -> dict[str, Any]:
        """All or nothing. People removed from this door stay removed, unless `include_removed`.

        restore: adds whoever is missing, and on a blank card the old log. Nobody here is changed.
        merge:   the same with people alone, for a backup of another door.
        replace: this door's people and their rights become the backup's.
        """
        from palmlock.operations.restoring import Restoration
        from palmlock.store.archive import Archive

        if mode not in ("restore", "merge", "replace"):
            raise UserError("the mode of a restore is restore, merge or replace")
        try:
            archive = Archive(file, passphrase)
            with self._site.roster.changing:
                restoration = Restoration(self._site, archive, mode, include_removed)
                restoration.survey()
                with self._site.change():
                    report = restoration.apply()
                    counts = (
                        f"{len(names)} {kind.replace('_', ' ')}" for kind, names in report.items() if names
                    )
                    self._audit("restored", reason=f"{mode}: {', '.join(counts) or 'nobody'}")
        except OSError as error:
            raise UserError(f"cannot read the backup: {error.strerror or error}") from None
        return report

    def reset(self) -> None:
        """Erases people, samples, the log and the console's password. Settings and the key stay."""
        with self._site.change():
            self._store.erase_everything()
            self._audit("reset")
