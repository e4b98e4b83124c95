"""Samples of synthetic hands, made once."""

from functools import cache

import handid
from handid.synthetic import Hand, Pose, palm_crops, render


@cache
def frames(seed, pose=0):
    return render(Hand(seed), Pose.random(100 * seed + pose), seed=pose)


@cache
def whole(seed, pose=0):
    """A two-band sample from whole frames."""
    return handid.extract(frames(seed, pose).ir, frames(seed, pose).visible)


@cache
def crops(seed, pose=0):
    return palm_crops(Hand(seed), pose)


@cache
def cut(seed, pose=0, bands=("ir", "visible")):
    """A sample from ready-cut crops."""
    images = dict(zip(("ir", "visible"), crops(seed, pose), strict=True))
    return handid.extract_palm(**{band: images[band] for band in bands})


def gallery_of(seeds, sample=cut, **options):
    gallery = handid.Gallery(**options)
    for seed in seeds:
        gallery.add(f"hand {seed}", [sample(seed, pose) for pose in range(3)])
    return gallery
