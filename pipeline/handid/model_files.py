"""Which pretrained models the locator uses, and where they are kept. See docs/design/capture.md."""

import hashlib
import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class ModelFile(NamedTuple):
    name: str
    sha256: str

    def is_in(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


# MediaPipe's palm detector and hand landmark model, by Google, under the Apache 2.0 licence.
DETECTOR = ModelFile(
    "palm_detection_lite.tflite", "e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18"
)
LANDMARKS = ModelFile(
    "hand_landmark_lite.tflite", "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6"
)
MODELS = (DETECTOR, LANDMARKS)


def model_folders() -> tuple[Path, ...]:
    """Where to look, in order. The environment's own folder serves every user who runs that installation."""
    return _folders(os.environ.get("PALMLOCK_MODELS"), os.environ.get("XDG_CACHE_HOME"))


@lru_cache(maxsize=4)
def _folders(chosen: str | None, cache: str | None) -> tuple[Path, ...]:
    if chosen:
        return (Path(chosen),)
    cache = cache or os.path.expanduser("~/.cache")  # noqa: PTH111, never raises
    return Path(sys.prefix, "share/palmlock/models"), Path(cache, "palmlock/models")


def model_content(model: ModelFile) -> bytes | None:
    """The first copy that can be read and is whole."""
    for folder in model_folders():
        try:
            stat = (folder / model.name).stat()
            content = _checked(model, folder, stat.st_mtime_ns, stat.st_size)
        except OSError:
            continue
        if content:
            return content
    return None


def missing_models() -> list[ModelFile]:
    return [model for model in MODELS if model_content(model) is None]


@lru_cache(maxsize=4)
def _checked(model: ModelFile, folder: Path, _changed: int, _size: int) -> bytes | None:
    content = (folder / model.name).read_bytes()
    return content if model.is_in(content) else None
