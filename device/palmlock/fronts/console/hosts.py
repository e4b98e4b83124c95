"""The names that this door goes by."""

import socket

from palmlock.settings.console import ConsoleSettings


def host_names(settings: ConsoleSettings) -> list[str]:
    machine = socket.gethostname().lower()
    return list(
        dict.fromkeys(["localhost", machine, f"{machine}.local", *map(str.lower, settings.host_names)])
    )
