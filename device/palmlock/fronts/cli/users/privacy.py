"""The `users` commands for privacy: consent, the notice, a person's copy of their data, and forgetting."""

from pathlib import Path

import click

from palmlock.fronts.cli.common import confirmed, emit, operations, report
from palmlock.fronts.cli.options import PATH, config_and_json, flag, name_argument, yes_option
from palmlock.fronts.cli.users.common import summary


@click.command()
@name_argument
@click.argument("day", default="today", metavar="[DATE]", help="The day on which they agreed.")
@flag("--withdraw", help="They no longer agree: erase their hands.")
@yes_option
@config_and_json
def consent(name: str, day: str, withdraw: bool, yes: bool, config: Path | None, as_json: bool) -> None:
    """Record a person's consent to their hand being kept."""
    if withdraw:
        person = confirmed(config, yes, lambda ops, sure: ops.privacy.withdraw_consent(name, confirmed=sure))
    else:
        with operations(config) as ops:
            ops.privacy.consent(name, day)
            person = ops.people.show(name)
    report(as_json, person, summary(person), f"Consent: {person.consent or 'withdrawn'}")


@click.command()
def notice() -> None:
    """Print a privacy notice and consent form to adapt."""
    from palmlock.fronts.staff_export import privacy_notice

    print(privacy_notice(), end="")


@click.command()
@name_argument
@click.argument("file", type=PATH, required=False, help="A new file to write; else it is printed.")
@config_and_json
def export(name: str, file: Path | None, config: Path | None, as_json: bool) -> None:
    """Give everything that the door holds on a person, as JSON."""
    import msgspec

    from palmlock.errors import UserError
    from palmlock.store.files import written_whole

    if file and file.exists():
        raise UserError(f"{file} exists already: choose another name")
    with operations(config) as ops:
        data = ops.privacy.export(name)
    if file is None:
        emit(data)
        return
    with written_whole(file) as opened:
        opened.write(msgspec.json.format(msgspec.json.encode(data)))
    report(
        as_json, {"file": str(file)}, f"Wrote {file}. It is not encrypted, and holds images of their hands."
    )


@click.command()
@name_argument
@yes_option
@config_and_json
def forget(name: str, yes: bool, config: Path | None, as_json: bool) -> None:
    """Erase a person, and take their name out of the log."""
    confirmed(config, yes, lambda ops, sure: ops.privacy.forget(name, confirmed=sure))
    report(
        as_json,
        {"forgotten": True},
        "They are forgotten here. Older backups hold them until you delete those.",
    )
