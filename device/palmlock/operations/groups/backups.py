"""Backup, restore and factory reset."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, cast

from palmlock.backup.outcome import BackupReport, NightlyReport, RestoreMode, RestoreReport
from palmlock.door.events import Event, Kind
from palmlock.errors import NeedsConfirmation, UserError
from palmlock.operations.groups.base import OperationGroup
from palmlock.operations.table import Role, operation

if TYPE_CHECKING:
    from palmlock.operations.site_management import SiteManagement


class BackupOperations(OperationGroup):
    prefix = "backups"

    @operation(Role.OWNER, lengthy=True)
    def write(self, file: BinaryIO, passphrase: str, *, replacing: BinaryIO | None = None) -> BackupReport:
        """Writes the settings, everyone, who was removed and the log, so that the door never waits long.

        It is refused if `replacing`, an earlier backup that this one is to overwrite, holds more.
        """
        from palmlock.backup.superseding import loss
        from palmlock.operations.exporting import export_to, finished

        try:
            export = export_to(self.call, file, passphrase)
            lost = replacing and loss(replacing, passphrase, export, self.call.time.zone)
        except OSError as error:
            raise UserError(f"cannot write the backup: {error.strerror or error}") from None
        if lost:
            raise UserError(
                f"the backup that is there is kept, since {lost}. Restore from it, choose another name, "
                "or add --overwrite"
            )
        return finished(self.call, export)

    @operation(Role.OWNER, lengthy=True)
    def nightly(self) -> NightlyReport:
        """Writes a backup into the settings' folder now, and deletes old ones that hold nothing more."""
        from palmlock.operations.nightly import back_up

        return back_up(self.call)

    @operation(Role.OWNER, NeedsConfirmation, lengthy=True)
    def restore(
        self,
        file: BinaryIO,
        passphrase: str,
        *,
        mode: RestoreMode = "restore",
        include_removed: bool = False,
        dry_run: bool = False,
        confirmed: bool = False,
    ) -> RestoreReport:
        """All or nothing. People removed from this door stay removed, unless `include_removed`.

        restore: adds whoever is missing, repairs damaged hands, and takes in the log.
        merge:   the same with people alone, for a backup of another door.
        replace: this door's people and their rights become the backup's.
        """
        from palmlock.backup.archive import Archive
        from palmlock.backup.saved_settings import NO_SETTINGS, gathered, settings_in
        from palmlock.operations.restoring import Restore
        from palmlock.operations.sharing import in_site

        if (mode == "replace" or include_removed) and in_site(self.call.store):
            raise UserError(
                "that would undo other doors' changes, so a door of a site only restores what is missing"
            )
        try:
            archive = Archive(file, passphrase)
            ours, _ = gathered(self.call.context.settings_file, self.call.store.location.folder)
            differ = mode != "merge" and settings_in(archive) not in (ours, NO_SETTINGS)
            report = Restore(self.call, archive, mode, include_removed).run(
                dry_run=dry_run, confirmed=confirmed
            )
        except OSError as error:
            raise UserError(f"cannot read the backup: {error.strerror or error}") from None
        if differ:
            report.notes.append(
                "the backup has other settings than this door: see `palmlock restore --settings`"
            )
        return report

    @operation(Role.OWNER)
    def reset(self, *, password_hash: str | None = None) -> None:
        """Erases people, samples, the log and the console's passwords. Settings and the key stay.

        The blank door gets `password_hash` as its own in the same write, which a full disk has room for.
        """
        from palmlock.operations.groups.console import PASSWORD_STATE, checked_hash
        from palmlock.operations.sharing import in_site

        context = self.call.context
        state = {PASSWORD_STATE: checked_hash(password_hash)} if password_hash else {}
        if in_site(context.store):  # The site keeps its people, and loses this door.
            with suppress(UserError):  # A store that is beyond use must still be reset.
                cast("SiteManagement", context.site).leave(self.call, confirmed=True)
        if context.door:
            context.door.cancel_enrolment(self.call.actor)
        with context.store.changing:
            context.store.erase_everything([self.call.entry("reset")], state)
            context.gallery.follow()
        context.events.forget()
        context.events.publish(Event(Kind.PEOPLE_CHANGED, by=self.call.actor))
