"""Runs a pretrained model on a square view of a frame."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import cv2
import numpy as np

from handid.model_files import ModelFile, model_content, model_folders

_LOADING = threading.Lock()
_found: dict[object, "Network | None"] = {}  # so that no frame waits for the disk
_TO_UNIT = np.arange(256, dtype=np.float32) / 255


class Network:
    """A LiteRT model that takes one RGB image with levels from 0 to 1. Any thread may call it."""

    def __init__(self, content: bytes) -> None:
        from ai_edge_litert.interpreter import Interpreter

        with _without_stderr():
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()
        (image,) = self._interpreter.get_input_details()
        self.side, self._input = int(image["shape"][1]), image["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._lock = threading.Lock()

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        """The outputs for a uint8 image, grey or BGR, of `side` by `side` pixels."""
        rgb = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB)
        with self._lock:
            self._interpreter.set_tensor(self._input, cv2.LUT(rgb, _TO_UNIT)[None])
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(output)[0] for output in self._outputs]


def network(model: ModelFile) -> Network | None:
    """None until the model has been fetched, and on a machine for which LiteRT is not built."""
    place = model, model_folders()
    with _LOADING:
        if place not in _found and (content := model_content(model)):
            _found[place] = _loaded(content)
        return _found.get(place)


@cache
def _loaded(content: bytes) -> Network | None:
    try:
        return Network(content)
    except ImportError:
        return None


@contextmanager
def _without_stderr() -> Iterator[None]:
    """LiteRT's C++ announces its delegate there, and has no setting against it."""
    kept, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(null, 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(null)
