import re
from pathlib import Path


def test_the_example_in_the_docs_runs_and_its_assertions_hold():
    page = (Path(__file__).parents[2] / "docs/python-api.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert len(names["gallery"]) == 1
