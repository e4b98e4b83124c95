"""`palmlock evaluate`: error rates on a labelled set of hands."""

from pathlib import Path

import click

from palmlock.fronts.cli.common import warn
from palmlock.fronts.cli.evaluate.plan import Content, Plan, Protocol
from palmlock.fronts.cli.options import PATH, json_option


@click.command()
@click.argument(
    "source", type=PATH, metavar="LIST", help="A hand,role,ir,visible list, or a folder of labelled images."
)
@click.option("--images", type=PATH, metavar="DIR", help="Where the list's images are, if not beside it.")
@click.option(
    "--method",
    multiple=True,
    metavar="NAME",
    help="default, bispectral, mobile or all. Repeat it to compare methods.",
)
@click.option(
    "--content",
    type=click.Choice(Content, case_sensitive=False),
    help="What the images show. A name ending in -palms and black-and-white images are known.",
)
@click.option(
    "--band",
    type=click.Choice(["ir", "visible"]),
    default="visible",
    help="The band of a folder's images, unless their names say.",
)
@click.option(
    "--protocol",
    type=click.Choice(Protocol, case_sensitive=False),
    default="listed",
    help="Enrol the listed samples, or a random draw on each repeat.",
)
@click.option(
    "--enrol",
    "--enroll",
    type=click.IntRange(1),
    default=4,
    help="Samples a hand enrols, where no role says so.",
)
@click.option("--repeats", type=click.IntRange(1, 100), default=10, help="Draws under the random protocol.")
@click.option("--seed", type=int, default=0, help="For the draws and for dealing hands into galleries.")
@click.option(
    "--gallery",
    type=click.IntRange(1),
    metavar="N",
    help="Hands in each gallery that decides; half by default.",
)
@click.option(
    "--output", type=PATH, metavar="DIR", help="Write results.json, the raw scores and report.html here."
)
@json_option
def evaluate(
    source: Path,
    images: Path | None,
    method: tuple[str, ...],
    content: Content | None,
    band: str,
    protocol: Protocol,
    enrol: int,
    repeats: int,
    seed: int,
    gallery: int | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Measure error rates on labelled hands. The door's data is not touched."""
    from palmlock.fronts.cli.evaluate.listing import read_entries
    from palmlock.fronts.cli.evaluate.output import check_folder, print_results, write_results
    from palmlock.fronts.cli.evaluate.run import content_of, methods_named, run
    from palmlock.models import ensure_models

    entries = read_entries(source, images, band)
    content = content or content_of(source, entries)
    methods = methods_named(list(method) or ["default"], content)
    if output:
        check_folder(output)
    if content is Content.FRAMES:
        ensure_models(warn)
    name = source.resolve().name if source.is_dir() else source.stem
    results = run(entries, Plan(name, content, methods, protocol, enrol, repeats, seed, gallery))
    if output:
        write_results(results, output)
    print_results(results, as_json, output)
