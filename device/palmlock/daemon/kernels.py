"""Loads the compiled kernels before the first hand, and heals their cache when a power cut has damaged it."""

import logging
import os
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import handid

log = logging.getLogger(__name__)


def warm_up(method: str) -> None:
    try:
        handid.warm_up(method)
    except Exception as error:
        if not heal_cache(error):
            raise
        handid.warm_up(method)


def warm_up_service(method: str) -> None:
    """Damaged machine code can crash the process instead of raising, so the next start must notice."""
    if marker := _marker():
        if marker.exists():
            _empty([marker.parent])
        with suppress(OSError):  # numba then looks for another folder
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
    try:
        warm_up(method)
    finally:
        note_no_crash()


def note_no_crash() -> None:
    """Also for a process that is told to stop while it still loads."""
    if marker := _marker():
        with suppress(OSError):
            marker.unlink()


def _marker() -> Path | None:
    """A file in the service's own cache folder. It outlives only a process that died while loading."""
    folder = os.environ.get("NUMBA_CACHE_DIR")
    return Path(folder, "loading") if folder else None


def heal_cache(error: Exception) -> bool:
    """Empties the cache if `error` came from reading it. A damaged pickle can raise almost anything."""
    frames = traceback.walk_tb(error.__traceback__)
    if not any(frame.f_globals.get("__name__") == "numba.core.caching" for frame, _ in frames):
        return False
    from numba.core.dispatcher import Dispatcher

    modules = [module for name, module in list(sys.modules.items()) if name.startswith("handid.")]
    kernels = [
        value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)
    ]
    folders = {kernel.stats.cache_path for kernel in kernels} | {os.environ.get("NUMBA_CACHE_DIR")}
    if not os.environ.get("NUMBA_CACHE_DIR"):
        folders.add(str(Path(handid.__file__).parent))  # also the modules that are not imported yet
    _empty(Path(folder) for folder in folders if folder)
    return True


def _empty(folders: Iterable[Path]) -> None:
    log.warning("the kernel cache is damaged, so the kernels are compiled again")
    for folder in folders:
        for file in folder.rglob("*.nb[ic]"):
            file.unlink(missing_ok=True)
