"""docs/reference/settings.md says what the code does. Run this file to write its tables again."""

import json
from itertools import groupby
from pathlib import Path

from palmlock.settings.keys import dotted_keys
from palmlock.settings.model import Settings

PAGE = Path(__file__).parents[3] / "docs/reference/settings.md"
HEADING = "## Keys\n"


def row(name, key):
    assert isinstance(key.meaning, str), f"{name} has no description"
    default = "not set" if key.default is None else f"`{json.dumps(key.default)}`"
    return f"| `{name.rpartition('.')[2]}` | {default} | {key.allowed} | {key.meaning} |\n"


def reference():
    text = HEADING
    for table, keys in groupby(dotted_keys(Settings).items(), key=lambda item: item[0].rpartition(".")[0]):
        text += f"\n### `[{table}]`\n\n| Key | Default | Allowed | Meaning |\n|---|---|---|---|\n"
        text += "".join(row(name, key) for name, key in keys)
    return text


def test_the_page_has_every_key_with_its_default_range_and_meaning():
    page = PAGE.read_text()
    assert page[page.index(HEADING) :] == reference(), f"run python {__file__}"


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(HEADING)[0] + reference())
