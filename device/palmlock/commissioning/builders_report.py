"""What someone who has built a door can send to the project. It holds no picture, name, address or secret."""

import json
import platform
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from msgspec import to_builtins

from palmlock.commissioning.finding import Finding
from palmlock.settings.model import Settings

# These describe the hardware and the matcher. The others may name hosts, users or files.
_SECTIONS = ("cameras", "lights", "pins", "door", "recognition")
_LIBRARIES = (
    "palmlock",
    "numpy",
    "numba",
    "opencv-python-headless",
    "ai-edge-litert",
    "picamera2",
    "gpiozero",
)
_OWN_PATH = re.compile(r"(?<![\w.])/(?!(?:dev|sys|boot|(?:etc|var/lib|opt)/palmlock)\b)[\w.~-][^\s:;,\"']*")


def builders_report(
    settings: Settings | None, findings: Iterable[Finding], cameras: Mapping[str, object], bench: object
) -> str:
    """JSON. A path outside the system's own folders may hold a user's name, and is left out."""
    report = {
        "versions": _versions(),
        "settings": settings and {name: to_builtins(getattr(settings, name)) for name in _SECTIONS},
        "doctor": [{key: _without_paths(text) for key, text in asdict(each).items()} for each in findings],
        "cameras": cameras,
        "bench": bench,
    }
    return json.dumps(report, indent=2) + "\n"


def _without_paths(text: str) -> str:
    return _OWN_PATH.sub("PATH", text.replace(str(Path.home()), "/home"))


def _versions() -> dict[str, str]:
    versions = {
        "python": platform.python_version(),
        "kernel": platform.release(),
        "machine": platform.machine(),
    }
    with suppress(OSError):
        versions["system"] = platform.freedesktop_os_release()["PRETTY_NAME"]
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
