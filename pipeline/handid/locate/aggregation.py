"""Cuts a hand out of a cluttered photograph: multiscale aggregation, then a choice by shape and colour."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from handid.locate.aggregation_graph import aggregate
from handid.locate.colour import colour_features, sharpen, skin_likeness
from handid.locate.frames import reduced
from handid.locate.outline import outline_of_mask
from handid.retry import Retry

_AGGREGATION_PIXELS = 280 * 210
_BOUNDARY_PIXELS = 640 * 480
_MOST_PATCHES = 500
_AREA_SHARES = (0.012, 0.75)  # of the frame that a hand may fill
_SHAPES_TRIED = 6
W = dict(skin=1.5, edge=3.0, border=2.0, area=0.3, open=1.0, rag=0.5, grow=1.0)


def segment_by_aggregation(frame: np.ndarray) -> np.ndarray:
    """The 0/255 uint8 mask of the hand and any bare arm in a BGR or grey frame."""
    medium, _ = reduced(frame, _BOUNDARY_PIXELS)
    if medium.ndim == 2:
        medium = cv2.cvtColor(medium, cv2.COLOR_GRAY2BGR)
    small, factor = reduced(medium, _AGGREGATION_PIXELS)
    patches = _Patches.of(colour_features(small))
    if not len(patches.subgraphs):
        return np.zeros(frame.shape[:2], np.uint8)
    hand = patches.mask(_with_rest_of_skin(patches, _likeliest_hand(patches)))
    return _resized(sharpen(_resized(hand, medium), medium, round(factor + 0.5)), frame)


@dataclass(frozen=True, eq=False)
class _Patches:
    """One fine scale of the aggregation, and the subgraphs of the coarser ones as sets of its P nodes."""

    labels: np.ndarray  # (H, W)
    areas: np.ndarray  # (P,) px
    colours: np.ndarray  # (P, 3) mean features
    contact: np.ndarray  # (P, P) px of shared boundary
    contrast: np.ndarray  # (P, P) the same, each px counting from 0 to 1 by the step in colour across it
    on_border: np.ndarray  # (P,) px along the frame's border
    subgraphs: np.ndarray  # (S, P) bool: those of a hand's size

    @classmethod
    def of(cls, features: np.ndarray) -> _Patches:
        height, width, _ = features.shape
        scales = list(aggregate(features))
        fine = next(index for index, scale in enumerate(scales) if len(scale.moments) <= _MOST_PATCHES)
        moments = scales[fine].moments
        count, areas = len(moments), moments[:, 0]
        labels = owners = np.arange(count)
        for scale in scales[fine::-1]:
            labels = labels[scale.parents]
        labels = labels.reshape(height, width)

        least, most = np.array(_AREA_SHARES) * labels.size
        subgraphs = {}
        for scale in scales[fine:]:
            owners = owners if scale is scales[fine] else scale.parents[owners]
            for node in np.flatnonzero((scale.moments[:, 0] > least) & (scale.moments[:, 0] < most)):
                subgraphs[(owners == node).tobytes()] = owners == node

        border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
        return cls(
            labels,
            areas,
            moments[:, 3:6] / areas[:, None],
            *_boundaries(labels, features, count),
            np.bincount(border, minlength=count),
            np.array(list(subgraphs.values())),
        )

    def mask(self, members: np.ndarray) -> np.ndarray:
        return (members * np.uint8(255))[self.labels]


def _boundaries(labels: np.ndarray, features: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    contact, contrast = np.zeros(count * count), np.zeros(count * count)
    for nodes, values in ((labels, features), (labels.T, features.transpose(1, 0, 2))):
        rows, columns = np.nonzero(nodes[1:] != nodes[:-1])
        step = (
            values[np.minimum(rows + 2, len(nodes) - 1), columns] - values[np.maximum(rows - 1, 0), columns]
        )
        squared = np.sum(step**2, axis=1)
        pairs = nodes[rows, columns] * count + nodes[rows + 1, columns]
        contact += np.bincount(pairs, minlength=count * count)
        contrast += np.bincount(pairs, squared / (squared + 25), minlength=count * count)
    contact, contrast = contact.reshape(count, count), contrast.reshape(count, count)
    return contact + contact.T, contrast + contrast.T


def _likeliest_hand(patches: _Patches) -> np.ndarray:
    inside = patches.subgraphs.astype(float)
    areas = inside @ patches.areas
    perimeters = np.sum(inside @ patches.contact * (1 - inside), axis=1)
    edged = np.sum(inside @ patches.contrast * (1 - inside), axis=1) / perimeters
    on_border = inside @ patches.on_border
    skin = inside @ (skin_likeness(patches.colours) * patches.areas) / areas
    raggedness = np.log(np.maximum(perimeters / np.sqrt(areas) / 13, 1))
    merit = (
        W["skin"] * skin
        + W["edge"] * edged
        - W["border"] * on_border / (on_border + perimeters)
        + W["area"] * np.log(areas)
        - W["rag"] * raggedness
    )
    best = np.argsort(-merit)[:_SHAPES_TRIED]
    for index in best:
        if merit[index] + W["open"] > merit[best[0]] and _is_open_hand(
            patches.mask(patches.subgraphs[index])
        ):
            return patches.subgraphs[index]
    return patches.subgraphs[best[0]]


def _is_open_hand(mask: np.ndarray) -> bool:
    try:
        return bool(np.isfinite(outline_of_mask(mask).tips[:, 0]).sum() >= 3)
    except Retry:
        return False


def _with_rest_of_skin(patches: _Patches, hand: np.ndarray) -> np.ndarray:
    return hand


def _resized(mask: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.threshold(cv2.resize(mask, like.shape[1::-1]), 127, 255, cv2.THRESH_BINARY)[1]
