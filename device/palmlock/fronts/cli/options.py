"""The options and kinds of value that many commands share."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from palmlock.errors import UserError

PATH = click.Path(path_type=Path, readable=False)  # Whoever opens it words what is wrong with it.

flag = partial(click.option, is_flag=True)
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="The settings file, if not the door's own."
)
json_option = flag("--json", "as_json", help="Print JSON.")
yes_option = flag("--yes", "-y", help="Do not ask first.")
name_argument = click.argument("name", help="The person's name, in any case.")


def config_and_json(command: Callable[..., None]) -> Callable[..., None]:
    return config_option(json_option(command))


class Seconds(click.FloatRange):
    """Unlike its base, it refuses "nan", which is neither below nor above any bound."""

    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if math.isnan(seconds := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return seconds


def require_one_format(as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise UserError("choose one of --csv and --json")


def typed_limit(limit: str | None, word_for_none: str) -> str | None:
    if limit is not None and not limit.strip():  # An unset shell variable must not lift a limit.
        raise UserError(f'the value is empty; to lift the limit, write "{word_for_none}"')
    return limit
