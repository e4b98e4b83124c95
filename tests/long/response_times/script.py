"""A list of things to time, as text: one a line, in an order in which each can succeed.

`{a}` to `{c}` are people who have a hand, `{waiting}` is one who has none, and `{new}` is an unused label.
After a `#` comes the reason why a line is not held to the limit. A line that starts with `-` is not run.
"""

from typing import NamedTuple


class Line(NamedTuple):
    text: str
    runs: bool
    excuse: str


def parse(script):
    lines = []
    for typed in filter(None, map(str.strip, script.splitlines())):
        text, _, excuse = typed.partition(" # ")
        lines.append(Line(text.removeprefix("- ").strip(), not text.startswith("- "), excuse))
        assert lines[-1].runs or excuse, f"say why {text} is not run"
    return lines
