"""Synthetic hands that stand in for the other people whom a small gallery lacks."""

from dataclasses import replace
from functools import cache

import numpy as np

from handid.geometry.fingers import Fingers, measure_fingers
from handid.synthetic import Hand, Pose, outline

_HANDS, _POSES = 30, 3
_FIRST_SEED = 900_000  # clear of the seeds that the demo and the tests give their people
_TILT = 15  # degrees


@cache
def cohort() -> list[list[Fingers]]:
    """Each hand's fingers in several poses."""
    rng = np.random.default_rng(0)

    def posed(hand: Hand) -> Fingers:
        pitch, yaw = rng.uniform(-_TILT, _TILT, 2)
        pose = replace(Pose.random(int(rng.integers(1 << 30))), distance=340, pitch=pitch, yaw=yaw)
        return measure_fingers(outline(hand, pose))

    hands = [[posed(Hand(_FIRST_SEED + number)) for _ in range(_POSES)] for number in range(_HANDS)]
    return [poses for poses in hands if all(fingers.complete for fingers in poses)]
