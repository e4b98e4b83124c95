"""Writes the shipped Active Shape Model: `python -m handid.synthetic.train_shape_model`."""

import numpy as np

from handid.locate.shape_model import MODEL_FILE, ShapeModel
from handid.synthetic.optics import outline
from handid.synthetic.subjects import Hand, Pose, stream

PEOPLE, POSES = 50, 10  # as many contours as the paper used


def train() -> ShapeModel:
    uniform = stream("shape model").uniform
    return ShapeModel.train(
        [
            outline(
                Hand(person), Pose(pitch=uniform(-20, 20), yaw=uniform(-20, 20), spread=uniform(0.5, 1.3))
            )
            for person in range(PEOPLE)
            for _ in range(POSES)
        ]
    )


if __name__ == "__main__":
    model = train()
    np.savez(MODEL_FILE, mean=model.mean, modes=model.modes)
    print(f"{len(model.modes)} modes written to {MODEL_FILE}")
