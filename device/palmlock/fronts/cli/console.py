"""`console password`, `console certificate` and `console openapi`."""

import sys
from pathlib import Path

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import emit, operations, read_text, report, say, settings_of
from palmlock.fronts.cli.options import PATH, config_and_json, config_option, flag

console = click.Group("console", help="Set up the web console.")


password_file_option = click.option(
    "--password-file", type=PATH, metavar="FILE", help="A file that holds the password; else it is asked for."
)


def typed_password_hash(file: Path | None) -> str:
    from palmlock.fronts.console.password import hash_password

    if file:
        return hash_password(read_text(file, "the password file"))
    if not sys.stdin.isatty():
        raise UserError("give the password with --password-file FILE")
    return hash_password(
        click.prompt("New console password", hide_input=True, confirmation_prompt=True, err=True)
    )


@console.command()
@password_file_option
@config_option
def password(password_file: Path | None, config: Path | None) -> None:
    """Set the console's own password, which is the owner's. Whoever logged in with it is logged out."""
    hashed = typed_password_hash(password_file)
    with operations(config) as ops:
        ops.console.set_password_hash(hashed)
    say("The console password is set.")


@console.command()
@flag("--renew", help="Replace the self-signed certificate.")
@config_and_json
def certificate(renew: bool, config: Path | None, as_json: bool) -> None:
    """Print the certificate's fingerprint, to compare with the browser's. Makes one if there is none."""
    from palmlock.fronts.console.certificate import certificate_files, fingerprint
    from palmlock.store import Location

    settings = settings_of(config)
    if renew and settings.console.certificate:
        raise UserError(f"the settings name your own certificate, {settings.console.certificate}: renew that")
    with operations(config):  # this makes the data folder on first use
        chain, _ = certificate_files(settings.console, Location.of(settings.store).folder, renew=renew)
    digest = fingerprint(chain)
    lines = [f"Certificate  {chain}", f"SHA-256      {digest}"]
    if renew:
        lines.append("Restart the door to use it.")
    report(as_json, {"certificate": str(chain), "sha256": digest}, *lines)


@console.command()
def openapi() -> None:
    """Print the OpenAPI description of the JSON API."""
    from palmlock.fronts.api import description

    emit(description.openapi())
