"""Files that appear whole or not at all, even across a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

CAN_OPEN_FOLDERS = hasattr(os, "O_DIRECTORY")  # Windows cannot


@contextmanager
def replaced_whole(path: Path, *, like_folder: bool = False) -> Iterator[Path]:
    """An empty 0600 file that takes the place of `path` once the block ends well.

    With `like_folder`, root gives it to the folder's owner: the daemon must be able to use what
    `sudo palmlock` made.
    """
    partial = path.with_name(f".{path.name[:60]}.{os.urandom(4).hex()}.partial")
    try:
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        error.filename = str(path)  # the name that the user knows
        raise
    try:
        with os.fdopen(descriptor, "wb"):
            if like_folder and hasattr(os, "geteuid") and os.geteuid() == 0:
                folder = path.parent.stat()
                if folder.st_uid != 0:
                    os.fchown(descriptor, folder.st_uid, folder.st_gid)
            yield partial
            os.fsync(descriptor)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if not CAN_OPEN_FOLDERS:
        return
    folder_descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder_descriptor)
    finally:
        os.close(folder_descriptor)


@contextmanager
def written_whole(path: Path, *, like_folder: bool = False) -> Iterator[BinaryIO]:
    """replaced_whole(), open for writing."""
    with replaced_whole(path, like_folder=like_folder) as partial, partial.open("wb") as file:
        yield file


def write_in_place(path: Path, start: int, data: bytes) -> None:
    """Within the file's length this needs no free room, but a power cut may leave it half done."""
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def remove_partials(path: Path) -> None:
    """What a killed replaced_whole() left behind. No other process may be writing `path`."""
    for partial in path.parent.glob(f".{path.name}.*.partial*"):
        partial.unlink()
