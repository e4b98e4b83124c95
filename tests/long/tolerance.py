"""How many real probes are missed once they are turned, resized, tilted, blurred or badly lit.

Hands enrol from their true frames. Exits 1 if rotation, size or tilt misses more than 2%.
"""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

from support.real_hands import HandList, gallery_of, print_table

MOST_MISSED = 2.0  # percent


def warped(frame, homography, grow=True):
    """The frame mapped about its centre, on a black canvas that holds all of it or on one of its own size."""
    size = np.array(frame.shape[1::-1])
    corners = cv2.perspectiveTransform(
        np.array([[(-1, -1), (1, -1), (1, 1), (-1, 1)]]) * size / 2, homography
    )[0]
    half = np.maximum(np.abs(corners).max(axis=0), size / 2) if grow else size / 2
    return cv2.warpPerspective(frame, shift(half) @ homography @ shift(-size / 2), (2 * half).astype(int))


def shift(by):
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]])


def turned(frame, degrees, rng):
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360) if degrees == "any" else degrees, 1)
    return warped(frame, np.vstack((turn, (0, 0, 1))))


def resized(frame, factor, rng):
    return warped(frame, np.diag((factor, factor, 1)))


def zoomed(frame, factor, rng):
    return warped(frame, np.diag((factor, factor, 1)), grow=False)


def tilted(frame, degrees, rng):
    """A flat hand leaning about a random axis, seen through a 66 degree lens."""
    focal = max(frame.shape) / 2 / np.tan(np.radians(33))
    axis = rng.uniform(0, 2 * np.pi)
    lean = cv2.Rodrigues(np.radians(degrees) * np.array([np.cos(axis), np.sin(axis), 0]))[0]
    return warped(frame, np.diag((focal, focal, 1)) @ np.column_stack((lean[:, :2], (0, 0, focal))))


def blurred(frame, sigma, rng):
    return noisy(cv2.GaussianBlur(frame, (0, 0), sigma * max(frame.shape) / 640), 1, rng)


def noisy(frame, deviation, rng):
    return (
        np.clip(frame + deviation * rng.standard_normal(frame.shape, np.float32), 0, 255)
        .round()
        .astype(np.uint8)
    )


def sunlit(frame, share, rng):
    """Daylight from one side makes up a share of the exposure, and veils the hand and the scene alike."""
    y, x = np.indices(frame.shape[:2], np.float32) / max(frame.shape)
    side = rng.uniform(0, 2 * np.pi)
    ramp = cv2.normalize(np.cos(side) * x + np.sin(side) * y, None, 100, 255, cv2.NORM_MINMAX)
    return noisy((1 - share) * frame + share * (ramp if frame.ndim == 2 else ramp[..., None]), 1, rng)


# Title, change, amounts, and whether the target applies.
CURVES = {
    "rotation": ("Rotation, degrees", turned, (0, 45, 90, 180, 250, "any"), True),
    "size": ("Size", resized, (0.6, 0.8, 1.2, 1.4), True),
    "tilt": ("Tilt, degrees", tilted, (10, 20, 25), True),
    "zoom": ("Size within the same frame", zoomed, (0.3, 0.4, 1.2, 1.4), False),
    "steep": ("Steep tilt, degrees", tilted, (35, 45), False),
    "blur": ("Blur, px in 640", blurred, (1, 2, 3, 4, 6), False),
    "noise": ("Noise, grey levels", noisy, (2, 4, 8, 12, 16), False),
    "daylight": ("Daylight's share", sunlit, (0.2, 0.4, 0.6, 0.8), False),
}


def outcome(hands, gallery, probes, change, amount):
    """Percent missed, percent that asked for a retry, and how many were taken for another hand."""
    rng = np.random.default_rng(0)
    admitted = retries = wrong = 0
    for row in probes:
        sample = hands.sample(
            *(None if frame is None else change(frame, amount, rng) for frame in row.frames())
        )
        key = sample and gallery.identify(sample).key
        admitted += key == row.hand
        retries += sample is None
        wrong += key not in (None, row.hand)
    return 100 - 100 * admitted / len(probes), 100 * retries / len(probes), wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, help="a hand,role,ir,visible list of whole frames in one band")
    parser.add_argument("images", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth probe")
    parser.add_argument("--curves", nargs="+", choices=CURVES, default=list(CURVES))
    args = parser.parse_args()

    hands = HandList.read(args.list.parent, args.images, args.list.stem)
    gallery, probes = gallery_of(hands.enrolled()), hands.probes[:: args.every]
    print(f"{hands.name}: {len(probes)} probes, {len(gallery)} hands\n")
    failed = False
    for title, change, amounts, has_target in map(CURVES.get, args.curves):
        missed, retries, wrong = zip(
            *(outcome(hands, gallery, probes, change, a) for a in amounts), strict=True
        )
        print_table(
            [title, *amounts],
            [
                ["Missed, %", *(f"{each:.1f}" for each in missed)],
                ["Retry, %", *(f"{each:.1f}" for each in retries)],
                ["Wrong hand", *wrong],
            ],
        )
        failed |= any(wrong) or (has_target and max(missed) > MOST_MISSED)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
