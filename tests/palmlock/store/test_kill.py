import json
import os
import subprocess
import sys
from pathlib import Path


def test_200_kills_lose_nothing_that_was_acknowledged(tmp_path):
    here = Path(__file__).parent
    run = subprocess.run(
        [sys.executable, here / "killed_writer.py", tmp_path, "200"],
        env=os.environ | {"PYTHONPATH": str(here.parents[1]), "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert run.returncode == 0, run.stderr
    tally = json.loads(run.stdout)
    assert tally["kills"] == 200
    assert tally["in_a_transaction"] >= 5 and tally["steps"] >= 50, "the kills missed the writes"
