"""`palmlock models`: the pretrained model that finds a hand held any way."""

from pathlib import Path

import click

from palmlock.fronts.cli.common import report
from palmlock.fronts.cli.options import PATH, json_option

models = click.Group("models", help="Get the model that finds closed and tilted hands.")


@models.command()
@click.option(
    "--from", "source", type=PATH, metavar="FOLDER", help="Copy it from here, and download nothing."
)
@json_option
def fetch(source: Path | None, as_json: bool) -> None:
    """Download the hand landmark model from its makers' package, and check its hash."""
    from palmlock.models import fetch_models

    folder = fetch_models(source)
    report(as_json, {"folder": str(folder)}, f"The hand landmark model is in {folder}.")
