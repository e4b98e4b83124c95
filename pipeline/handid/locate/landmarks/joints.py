"""A hand's 21 joints, from MediaPipe's palm detector and landmark model.

The anchors and the two regions of interest follow MediaPipe's graphs palm_detection_cpu,
palm_detection_detection_to_roi and hand_landmark_landmarks_to_roi.
"""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from handid.imaging.frames import Pyramid
from handid.imaging.plane import affine, enlarged, to_complex
from handid.locate.landmarks.network import Network, network
from handid.model_files import DETECTOR, LANDMARKS

WRIST = 0
THUMB = np.arange(1, 5)  # from its root to its tip
FINGERS = np.arange(5, 21).reshape(4, 4)  # index to little, each from its knuckle to its tip
KNUCKLES, TIPS = FINGERS[:, 0], FINGERS[:, -1]

_FIRM = np.array([WRIST, *THUMB[:3], *FINGERS[:, :2].ravel()])  # joints that frame the second look
# Frame sides that the detector sees at once, and turned how far. It misses a palm that fills its view.
_VIEWS = (1.35, 0.8j, -2.0)
_LIKELY_PALM = 0.3
_MOST_PALMS = 2  # that are tried in each view
# Of the landmark model. Where it put a real hand's joints wrong, it said 0.85 to 0.91; elsewhere mostly 0.99.
_POSSIBLE, _PRESENT, _CERTAIN = 0.5, 0.8, 0.95
_WELL_FRAMED = 0.25  # see `_Square.distance`
_BRIGHT, _MOST_GAIN = 230, 6.0


def _anchors(cells: int, each: int) -> np.ndarray:
    y, x = (np.mgrid[:cells, :cells] + 0.5) / cells
    return np.repeat((x + 1j * y).ravel(), each)


_ANCHORS = np.concatenate([_anchors(24, 2), _anchors(12, 6)])  # in sides of the detector's view


@dataclass(frozen=True, eq=False)
class Joints:
    points: np.ndarray  # (21,) complex px
    presence: float  # the model's belief that this is a hand, from 0 to 1
    tilt: float  # degrees between the palm and the picture's plane, as the model estimates it

    @property
    def certain(self) -> bool:
        return self.presence >= _CERTAIN

    @property
    def left(self) -> bool:
        """Whether the index finger is on the left when the fingers point up, as on a left palm."""
        index, middle, _, little = self.points[KNUCKLES]
        return bool(((little - index) * (middle - self.points[WRIST]).conjugate()).imag > 0)


class _Square(NamedTuple):
    centre: complex
    side: complex  # its top edge, from left to right

    def distance(self, other: "_Square") -> float:
        """The turn in radians and the log of the change in size, plus the move in sides."""
        return abs(cmath.log(other.side / self.side)) + abs((other.centre - self.centre) / self.side)


class JointFinder:
    def __init__(self, detector: Network, landmarks: Network) -> None:
        self._detector, self._landmarks = detector, landmarks

    @classmethod
    def installed(cls) -> "JointFinder | None":
        detector, landmarks = network(DETECTOR), network(LANDMARKS)
        return cls(detector, landmarks) if detector and landmarks else None

    def find(self, frame: Pyramid) -> Joints | None:
        """The joints of the most prominent hand in a grey or BGR frame, if there is one."""
        best = None
        for view in _VIEWS:
            for square in self._palms(frame, view):
                joints = self._joints(frame, square)
                framing = _around(joints)
                settled = joints.certain and square.distance(framing) < _WELL_FRAMED
                if joints.presence >= _LIKELY_PALM and not settled:
                    joints = self._joints(frame, framing)
                if joints.certain:
                    return joints
                if joints.presence >= (best.presence if best else _PRESENT):
                    best = joints
        return best

    def suspects(self, frame: Pyramid, boundary: np.ndarray) -> bool:
        """Whether the region within these complex points could be part of a hand, any way up."""
        centre = complex(boundary.mean())
        side = 2.8 * np.abs(boundary - centre).max()
        turned = (self._joints(frame, _Square(centre, side * 1j**turn)) for turn in range(4))
        return any(joints.presence >= _POSSIBLE for joints in turned)

    def _palms(self, frame: Pyramid, view: complex) -> Iterator[_Square]:
        """Where to look for each palm's hand, the large and likely ones first."""
        width, height = frame.size
        whole = _Square(complex(width - 1, height - 1) / 2, complex(view * max(width, height)))
        boxes, logits = self._detector(_view(frame, whole, self._detector.side, cv2.BORDER_CONSTANT))
        scores = 1 / (1 + np.exp(-np.clip(logits[:, 0], -30, 30)))
        likely = scores >= _LIKELY_PALM
        # Each row: the box's centre, its size, then seven points, of which the wrist and middle knuckle.
        rows = to_complex(boxes[likely].reshape(-1, 9, 2)) / self._detector.side
        sizes, scores = np.maximum(rows[:, 1].real, rows[:, 1].imag), scores[likely]
        points = whole.centre + whole.side * (rows[:, [0, 2, 4]] + _ANCHORS[likely, None] - (0.5 + 0.5j))
        sizes *= abs(whole.side)
        for _ in range(_MOST_PALMS):
            if not scores.any():
                return
            best = (scores**2 * sizes).argmax()
            weights = scores * (np.abs(points[:, 0] - points[best, 0]) <= 0.5 * abs(sizes[best]))
            centre, wrist, knuckle = weights @ points / weights.sum()
            up = np.exp(1j * np.angle(knuckle - wrist)) * (weights @ sizes / weights.sum())
            yield _Square(centre + 0.5 * up, 2.6j * up)
            scores = scores - weights

    def _joints(self, frame: Pyramid, square: _Square) -> Joints:
        side = self._landmarks.side
        marks, presence, _, in_space = self._landmarks(_view(frame, square, side, cv2.BORDER_REPLICATE))
        in_square = to_complex(marks.reshape(-1, 3)) / side - (0.5 + 0.5j)
        palm = in_space.reshape(-1, 3)[[WRIST, *KNUCKLES]]
        normal = np.linalg.svd(palm - palm.mean(axis=0))[2][-1]
        tilt = float(np.degrees(np.arccos(min(abs(normal[2]), 1))))
        return Joints(square.centre + square.side * in_square, float(presence[0]), tilt)


def _around(joints: Joints) -> _Square:
    """The view of a hand that the landmark model was trained on."""
    index, middle, ring, _ = joints.points[KNUCKLES]
    right = 1j * np.exp(1j * np.angle((index + ring) / 4 + middle / 2 - joints.points[WRIST]))
    upright = joints.points[_FIRM] / right
    width, height = np.ptp(upright.real), np.ptp(upright.imag)
    centre = complex(upright.real.min() + 0.5 * width, upright.imag.min() + 0.4 * height)
    return _Square(centre * right, 2 * max(width, height, 1) * right)


def _view(frame: Pyramid, square: _Square, side: int, border: int) -> np.ndarray:
    """The square at `side` px, brightened: the models know daylight, and an infrared frame is often dim."""
    step = square.side / side
    image, factor = frame.at(abs(step))
    corner = enlarged(np.array(square.centre - step * (side - 1) * (0.5 + 0.5j)), 1 / factor)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(
        image, affine(complex(corner), step / factor), (side, side), flags=flags, borderMode=border
    )
    levels = np.sort(view[::6, ::6], axis=None)
    gain = _BRIGHT / max(int(levels[-len(levels) // 40]), 1)
    return cv2.convertScaleAbs(view, alpha=min(gain, _MOST_GAIN)) if gain > 1 else view
