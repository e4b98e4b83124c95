"""A group of commands that imports only the one that is run."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click


class LazyGroup(click.Group):
    """`modules` gives each module of `package` and the names of its commands, in the order of the help."""

    def __init__(self, *args: Any, package: str, modules: Mapping[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.homes = {
            name: f"{package}.{module}" for module, names in modules.items() for name in names.split()
        }

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.homes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.homes:
            self.commands = dict.fromkeys(self.homes, self)  # Click suggests the nearest of these names.
            return None
        defined = vars(import_module(self.homes[cmd_name])).values()
        return next(each for each in defined if isinstance(each, click.Command) and each.name == cmd_name)
