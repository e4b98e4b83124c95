"""What can be shown to the cameras, and how it is held."""

from __future__ import annotations

import zlib
from dataclasses import dataclass

import numpy as np

ARMS = ("fading", "bare", "sleeve")
SPOOF_KINDS = ("cutout", "blank", "striped", "noisy", "back", "screen", "print", "print_blank_ir")
DISTRACTION_KINDS = ("rain", "face", "fist", "passer_by")


def stream(purpose: str, *seeds: int) -> np.random.Generator:
    """Random numbers that depend on the seeds and are unrelated to those for any other purpose."""
    return np.random.default_rng([zlib.crc32(purpose.encode()), *seeds])


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


@dataclass(frozen=True)
class Hand:
    """One hand of the person `seed`. Left and right share their shape and principal creases only."""

    seed: int
    left: bool = False
    skin: float | None = None  # 0 is pale and 1 is dark; by default the seed decides
    size: float = 1.0  # 0.7 is a child's
    ring: bool = False
    arm: str = "fading"  # recedes from the light; or "bare" and as bright as the palm; or in a "sleeve"

    def __post_init__(self) -> None:
        _check_choice("arm", self.arm, ARMS)


@dataclass(frozen=True)
class Spoof:
    """An attack that copies the outline of `hand`. Prints are cut out along it."""

    hand: Hand
    kind: str

    def __post_init__(self) -> None:
        _check_choice("kind", self.kind, SPOOF_KINDS)


@dataclass(frozen=True)
class Distraction:
    """Something in front of the door that is no attempt to open it."""

    kind: str
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choice("kind", self.kind, DISTRACTION_KINDS)


Subject = Hand | Spoof | Distraction


@dataclass(frozen=True)
class Pose:
    """Where the middle of the hand is, in mm from the infrared camera, and its angles in degrees."""

    x: float = 0.0  # to the right in the frame
    y: float = 0.0  # down
    distance: float = 270.0
    rotation: float = 0.0  # clockwise; at 0 the fingers point up
    pitch: float = 0.0  # fingertips toward the camera
    yaw: float = 0.0  # about the hand's long axis
    spread: float = 1.0  # 0 is fingers together, 1 is open, 1.3 is stretched

    @classmethod
    def random(cls, seed: int) -> Pose:
        """An ordinary good presentation, wholly in view of both default cameras."""
        uniform = stream("pose", seed).uniform
        return cls(
            x=uniform(-20, 20),
            y=uniform(4, 14),
            distance=uniform(265, 300),
            rotation=uniform(-15, 15),
            pitch=uniform(-7, 7),
            yaw=uniform(-7, 7),
            spread=uniform(0.85, 1.15),
        )
