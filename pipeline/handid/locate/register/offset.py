"""How a rig's two cameras sit relative to each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class CameraOffset(NamedTuple):
    """How the visible camera sits relative to the infrared one, as `measure_offset` finds it.

    Lengths are in frame widths from the frame's centre, so they hold at any resolution.
    A point `u` of the infrared frame is seen at `scale * turned(u) + shift + parallax * L` in the
    visible one. L, the distance between the hand's outer valleys, stands in for its nearness.

    >>> from handid import CameraOffset, extract
    >>> from handid.synthetic import Hand, render
    >>> offset = CameraOffset(scale=1, rotation=0, shift_x=0, shift_y=0, parallax_x=-0.4, parallax_y=0)
    >>> frames = render(Hand(1))
    >>> sorted(extract(frames.ir, frames.visible, offset=offset).bands)
    ['ir', 'visible']
    """

    scale: float
    rotation: float  # degrees clockwise
    shift_x: float
    shift_y: float
    parallax_x: float
    parallax_y: float

    def expect(
        self, centre: complex, unit: float, ir_size: Sequence[int], size: Sequence[int]
    ) -> tuple[complex, complex]:
        """For a hand at `centre` whose L is `unit` px: its complex zoom and centre in a frame of `size`.

        Points are x + yj in px, and sizes are (width, height).

        >>> from handid import CameraOffset
        >>> zoom, centre = CameraOffset(1, 0, 0, 0, -0.5, 0).expect(320 + 240j, 100, (640, 480), (640, 480))
        >>> complex(zoom), complex(centre)
        ((1+0j), (270+240j))
        """
        zoom = self.scale * np.exp(1j * np.radians(self.rotation))
        place, nearness = (centre - frame_centre(ir_size)) / ir_size[0], unit / ir_size[0]
        moved = complex(self.shift_x, self.shift_y) + complex(self.parallax_x, self.parallax_y) * nearness
        return zoom * size[0] / ir_size[0], frame_centre(size) + (zoom * place + moved) * size[0]


def frame_centre(size: Sequence[int]) -> complex:
    return complex(size[0] - 1, size[1] - 1) / 2
