"""How closely registration and the shape model land on real hands moved by a known parallax over clutter.

    PYTHONPATH=tests python tests/long/registration.py LISTS IMAGES

Each real frame, at 640x480, plays the infrared one. Its hand is cut out, moved as a second camera would
see it, and laid over clutter: a drawn scene, or a photograph that has somebody else's hand in it.
Exits 1 if the shape model's mean error under parallax alone is over 2 px.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from handid import Retry, extract
from handid.imaging.plane import in_frame, to_complex
from handid.locate.register.alignment import register
from handid.locate.register.edge_fit import Rim
from handid.methods.bispectral.shape_model import fit_shape
from handid.synthetic import backdrop
from support.scenes import SIZE, frames_of, laid_over

RIGS = ("twin cameras", "other lens", "fingers moved", "no hand")


def second_view(outline, rig, rng):
    """The true motion of (N, 2) points: 2 cm of parallax in any direction, a palm tilted up to 25°."""
    rim = Rim.of(outline, 8)
    parallax = rng.uniform(0.35, 0.6) * rim.unit * np.exp(2j * np.pi * rng.random())
    slope = rng.uniform(0, 0.08) * np.exp(2j * np.pi * rng.random()) / rim.unit
    zoom = np.exp(1j * np.radians(rng.uniform(-2, 2))) * (
        rng.uniform(0.65, 1.15) if rig == "other lens" else 1
    )
    fan = rng.choice([-0.06, 0.06]) if rig == "fingers moved" else 0
    up = np.nanmean(to_complex(np.vstack([outline.tips, outline.valleys[1]]))) - rim.centre
    up /= abs(up)
    middle = complex(*SIZE) / 2

    def move(xy):
        z = to_complex(xy)
        local = (z - rim.centre) / (up * rim.unit)
        z = z + fan * 1j * up * rim.unit * np.maximum(local.real, 0) * np.tanh(local.imag)
        z = middle + zoom * (z + parallax * (1 + ((z - rim.centre) * slope).real) - middle)
        return np.stack([z.real, z.imag], axis=-1).astype(np.float32)

    return move


def trials(lists, images, name, every):
    """Yields (rig, infrared, visible, outline, true motion). All but the rig are None if no hand is found."""
    rng = np.random.default_rng(0)
    photographs = list(frames_of(lists, images, "cluttered-masks", 7))
    for index, frame in enumerate(frames_of(lists, images, name, every)):
        ir = np.ascontiguousarray(frame[..., 2])
        try:
            outline = extract(ir).outline
        except Retry:
            yield "no infrared outline", None, None, None, None
            continue
        for rig in RIGS:
            clutter = backdrop(index, SIZE, "visible") * 255
            if index % 2:
                clutter = photographs[rng.integers(len(photographs))]
            move = second_view(outline, rig, rng)
            visible = clutter.astype(np.uint8) if rig == "no hand" else laid_over(frame, clutter, rng, move)
            yield rig, ir, visible, outline, move


def errors(ir, visible, outline, move):
    """Mean distances in px from each point of the hand's outline to its true place, for both methods."""
    try:
        affine = register(ir, visible, outline)
    except Retry:
        return np.nan, np.nan
    truth = move(outline.contour)
    on_hand = Rim.of(outline, 400).indices
    on_hand = on_hand[in_frame(to_complex(truth[on_hand]), *visible.shape[:2], 0.0)]
    found = cv2.transform(outline.contour[None], affine)[0], fit_shape(visible, outline, affine).contour
    return tuple(np.linalg.norm(contour - truth, axis=1)[on_hand].mean() for contour in found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path)
    parser.add_argument("images", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use every n-th frame")
    arguments = parser.parse_args()
    missed_target = False
    for name in ("nir-hands", "colour-hands"):
        results = defaultdict(list)
        for rig, *trial in trials(arguments.lists, arguments.images, name, arguments.every):
            results[rig].append((np.nan, np.nan) if trial[0] is None else errors(*trial))
        for rig, rows in results.items():
            landed = np.array([row for row in rows if np.isfinite(row[0])])
            line = f"{name:13}{rig:20}{len(rows):4} frames, {len(rows) - len(landed):3} refused"
            if len(landed) and rig != "no hand":
                for method, column in zip(("registration", "shape model"), landed.T, strict=True):
                    line += f"; {method} mean {column.mean():.2f} px, worst {column.max():.1f}"
                missed_target |= rig != "fingers moved" and landed[:, 1].mean() > 2
            print(line)
    return int(missed_target)


if __name__ == "__main__":
    raise SystemExit(main())
