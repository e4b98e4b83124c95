"""Files that appear whole or not at all, even across a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def written_whole(path: Path, *, like_folder: bool = False) -> Iterator[BinaryIO]:
    """A 0600 file that takes the place of `path` once the block ends well.

    With `like_folder`, root gives it to the folder's owner: the daemon must be able to use what
    `sudo palmlock` made.
    """
    partial = path.with_name(f".{path.name[:60]}.{os.urandom(4).hex()}.partial")
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if like_folder and os.geteuid() == 0:
                folder = path.parent.stat()
                if folder.st_uid != 0:
                    os.fchown(descriptor, folder.st_uid, folder.st_gid)
            yield file
            file.flush()
            os.fsync(descriptor)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    folder_descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder_descriptor)
    finally:
        os.close(folder_descriptor)
