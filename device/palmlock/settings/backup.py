"""The [backup] section: a backup each night."""

from pathlib import Path
from typing import Annotated

from palmlock.settings.section import Section, within


class BackupSettings(Section, frozen=True):
    folder: Annotated[Path | None, "Write a backup there each night: a USB stick or a network share."] = None
    passphrase_file: Annotated[Path | None, "A file that holds their passphrase."] = None
    hour: Annotated[int, within(0, 23), "The hour at which it is made, in the door's zone."] = 3
    keep: Annotated[int, within(2, 366), "How many of the newest are kept."] = 14
    same_disk: Annotated[
        bool, "Allow a folder on the door's own disk, which you copy elsewhere yourself."
    ] = False

    def check_together(self) -> None:
        if (self.folder is None) != (self.passphrase_file is None):
            raise ValueError("folder and passphrase_file must be given together")
        for path in filter(None, (self.folder, self.passphrase_file)):
            if not (path.is_absolute() and str(path).isprintable()):
                raise ValueError(f"{str(path)!r} must be an absolute path, with no control characters")
