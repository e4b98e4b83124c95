import subprocess
import sys

import pytest

import handid

SCRIPT = """
import sys
import handid
from handid.synthetic import Conditions, Hand, Pose, render
from numba.core import event

method = sys.argv[1]
handid.warm_up(method)
with event.install_recorder("numba:compiler_lock") as loads:
    shown = [render(Hand(seed), Pose.random(seed), Conditions(clutter=True)) for seed in range(1, 4)]
    shown[0].ir.flags.writeable = shown[0].visible.flags.writeable = False  # as a camera's are
    handid.extract(shown[1].ir[:, ::-1], shown[1].visible[:, ::-1], method=method)
    samples = [handid.extract(frames.ir, frames.visible, method=method) for frames in shown]
    samples = [handid.Sample.from_bytes(sample.to_bytes(compact=n > 0)) for n, sample in enumerate(samples)]
    handid.check_enrolment(samples[:1] * 2)
    gallery = handid.Gallery(method)
    for hand in range(600 if method == "default" else 60):
        gallery.add(str(hand), samples[:1])
    presentation = gallery.presentation()
    for sample in (samples[1], samples[1], samples[2], samples[0]):
        presentation.offer(sample)
print(len(loads.buffer))
"""


@pytest.mark.parametrize("method", handid.DOOR_METHODS)
def test_after_warming_up_nobody_at_the_door_waits_for_a_kernel(method):
    assert subprocess.check_output([sys.executable, "-c", SCRIPT, method], text=True).strip() == "0"
