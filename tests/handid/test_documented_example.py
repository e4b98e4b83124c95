import doctest
import inspect
import re
from pathlib import Path

import pytest

import handid


def public_docstrings():
    """Each public name with its own docstring. A constant has none, so the package's stands in."""
    for name in handid.__all__:
        public = getattr(handid, name)
        yield name, public.__doc__ if callable(public) else handid.__doc__
        for member, value in vars(public).items() if inspect.isclass(public) else ():
            is_code = inspect.isfunction(value) or isinstance(value, property | classmethod | staticmethod)
            if is_code and not member.startswith("_"):
                yield f"{name}.{member}", value.__doc__


DOCSTRINGS = dict(public_docstrings())


def test_the_example_in_the_docs_runs_and_its_assertions_hold():
    page = (Path(__file__).parents[2] / "docs/reference/python-api.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert len(names["gallery"]) == 1


@pytest.mark.parametrize("name", DOCSTRINGS)
def test_every_public_name_has_an_example_that_runs_on_its_own(name):
    test = doctest.DocTestParser().get_doctest(DOCSTRINGS[name] or "", {}, name, None, None)
    shown = "".join(example.source for example in test.examples).lower()
    assert name.rpartition(".")[2].lower() in shown, f"{name} needs a docstring with an example that uses it"
    assert doctest.DocTestRunner().run(test).failed == 0
