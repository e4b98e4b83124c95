"""Puts the daemon together: `palmlock run`."""

import signal
from contextlib import AbstractContextManager, ExitStack

from palmlock.clock import Clock
from palmlock.daemon.control import ControlServer
from palmlock.daemon.kernels import warm_up_service
from palmlock.daemon.loop import Daemon
from palmlock.daemon.supervisor import Systemd
from palmlock.hardware.rig import Rig
from palmlock.operations import Site
from palmlock.settings.model import Settings
from palmlock.store import Location, Store


def open_fronts(fronts: ExitStack, site: Site, settings: Settings) -> None:
    """The control socket, and whichever network services the owner has turned on."""
    fronts.enter_context(ControlServer(site))
    if settings.console.enabled:
        from palmlock.console.server import ConsoleServer

        fronts.enter_context(ConsoleServer(settings.console, site))
    if settings.mqtt.enabled:
        from palmlock.mqtt.bridge import MqttBridge

        fronts.enter_context(MqttBridge(settings.mqtt, site))


def serve(settings: Settings, hardware: AbstractContextManager[Rig], clock: Clock) -> None:
    """Runs the door on the main thread until SIGTERM or SIGINT. Raises RestartNeeded for a new process."""
    supervisor = Systemd()
    with hardware as rig, Store.open(Location.of(settings.store)) as store, ExitStack() as fronts:
        site = Site.configured(store, settings, clock)
        daemon = Daemon(settings, rig, site, clock, supervisor)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: daemon.stop())

        def prepare() -> None:
            warm_up_service(settings.recognition.method)
            site.roster.load()
            open_fronts(fronts, site, settings)

        daemon.run(prepare)
