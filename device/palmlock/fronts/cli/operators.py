"""`operators` and `tokens`: who may use the console, and which programs may use the API."""

from pathlib import Path

import click

from palmlock.fronts.cli.common import listing, operations, report, say, short_time, warn
from palmlock.fronts.cli.console import password_file_option, typed_password_hash
from palmlock.fronts.cli.options import config_and_json, config_option

operators = click.Group("operators", help="Named operators of the console, and their roles.")
tokens = click.Group("tokens", help="Tokens for the JSON API.")

_ROLES = "owner, manager, enroller or auditor"


@operators.command("list")
@config_and_json
def list_operators(config: Path | None, as_json: bool) -> None:
    """List the operators. The owner, who has the console's own password, is not among them."""
    with operations(config) as ops:
        found = ops.operators.list()
    listing(as_json, found, ("NAME", "ROLE"), lambda each: (each.name, each.role))


@operators.command("add")
@click.argument("name")
@click.option("--role", required=True, metavar="ROLE", help=f"One of {_ROLES}.")
@password_file_option
@config_option
def add_operator(name: str, role: str, password_file: Path | None, config: Path | None) -> None:
    """Add an operator, who logs in with this name and a password of their own."""
    from palmlock.access.operators import Role

    chosen, hashed = Role.named(role), typed_password_hash(password_file)
    with operations(config) as ops:
        added = ops.operators.add(name, chosen, hashed)
    say(f"{added.name} can now log in, as {added.role}.")


@operators.command("role")
@click.argument("name")
@click.argument("role", metavar="ROLE", help=f"One of {_ROLES}.")
@config_option
def set_role(name: str, role: str, config: Path | None) -> None:
    """Change an operator's role. It holds at once."""
    from palmlock.access.operators import Role

    with operations(config) as ops:
        changed = ops.operators.update(name, role=Role.named(role))
    say(f"{changed.name} now has the role of {changed.role}.")


@operators.command("password")
@click.argument("name")
@password_file_option
@config_option
def set_password(name: str, password_file: Path | None, config: Path | None) -> None:
    """Replace an operator's password. Their logins end."""
    hashed = typed_password_hash(password_file)
    with operations(config) as ops:
        changed = ops.operators.update(name, hashed=hashed)
    say(f"The password of {changed.name} is set.")


@operators.command("remove")
@click.argument("name")
@config_option
def remove_operator(name: str, config: Path | None) -> None:
    """Remove an operator. Their logins end."""
    with operations(config) as ops:
        say(f"{ops.operators.remove(name).name} can no longer log in.")


@tokens.command("list")
@config_and_json
def list_tokens(config: Path | None, as_json: bool) -> None:
    """List the tokens, without their secrets."""
    with operations(config) as ops:
        found = ops.tokens.list()
    headers = "NAME", "ROLE", "MADE", "BY"
    listing(as_json, found, headers, lambda each: (each.name, each.role, short_time(each.made), each.made_by))


@tokens.command("add")
@click.argument("name")
@click.option("--role", required=True, metavar="ROLE", help="One of manager, enroller or auditor.")
@config_and_json
def add_token(name: str, role: str, config: Path | None, as_json: bool) -> None:
    """Make a token, and print its secret."""
    from palmlock.access.operators import Role

    with operations(config) as ops:
        token = ops.tokens.add(name, Role.named(role))
    report(as_json, token, token.secret)
    warn("keep this secret now: it is not shown again")


@tokens.command()
@click.argument("name")
@config_option
def revoke(name: str, config: Path | None) -> None:
    """Revoke a token. It is refused from the next request."""
    with operations(config) as ops:
        say(f"The token {ops.tokens.revoke(name).name} is revoked.")
