"""`osdp`: the key that the door shares with its reader or panel."""

import os
from pathlib import Path

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import confirm, operations, read_text, say, settings_of
from palmlock.fronts.cli.options import PATH, config_option, flag, yes_option
from palmlock.settings.places import OSDP_KEY, data_folder

osdp = click.Group("osdp", help="Set up the key of a card reader or an access panel.")


@osdp.command()
@config_option
def pair(config: Path | None) -> None:
    """Give a reader this door's key, or take a panel's. Stop the door first, and keep the line in sight."""
    from palmlock.clock import SystemClock
    from palmlock.hardware.osdp.key import read_key
    from palmlock.hardware.osdp.pairing import give_key_to_reader, take_key_from_panel

    line = settings_of(config).osdp
    if line.connected_to is None:
        raise UserError("set connected_to and device under [osdp] in the settings first")
    with operations(config) as ops:
        if ops.door.status().running:
            raise UserError("the running door has the line: stop it first, with `systemctl stop palmlock`")
        if line.connected_to == "reader":
            _make_key_if_none()
            give_key_to_reader(line, read_key(data_folder()), SystemClock())
        else:
            say("Waiting for the panel: tell it now to give this reader a key.")
            take_key_from_panel(line, _keep, SystemClock())
    say(f"The {line.connected_to} and this door now share a key. Start the door.")


@osdp.command()
@click.option("--from", "from_file", type=PATH, metavar="FILE", help="Take the key that this file holds.")
@flag("--new", help="Make another random key.")
@yes_option
@config_option
def key(from_file: Path | None, new: bool, yes: bool, config: Path | None) -> None:
    """Print the key, to type into a panel or a reader's own tool. Makes one if there is none."""
    from palmlock.hardware.osdp.key import KEY_BYTES, parse_key, read_key

    if from_file and new:
        raise UserError("choose one of --from and --new")
    given = parse_key(read_text(from_file, "the key file")) if from_file else os.urandom(KEY_BYTES) * new
    if given and (data_folder() / OSDP_KEY).exists():
        confirm("The other end is not heard until it has the new key too. Replace the key?", yes)
    with operations(config):  # this makes the data folder on first use
        _keep(given) if given else _make_key_if_none()
    say("The key is set. Restart the door to use it." if from_file else read_key(data_folder()).hex().upper())


def _make_key_if_none() -> None:
    from palmlock.hardware.osdp.key import KEY_BYTES

    if not os.path.lexists(data_folder() / OSDP_KEY):
        _keep(os.urandom(KEY_BYTES))


def _keep(key: bytes) -> None:
    from palmlock.store.files import written_whole

    with written_whole(data_folder() / OSDP_KEY, like_folder=True) as file:
        file.write(key.hex().encode() + b"\n")
