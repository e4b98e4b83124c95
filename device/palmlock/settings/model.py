"""All the tables of the settings file."""

from pathlib import Path

from palmlock.settings.backup import BackupSettings
from palmlock.settings.console import ConsoleSettings
from palmlock.settings.door import DoorSettings, EnrolmentSettings, LockoutSettings, RecognitionSettings
from palmlock.settings.mqtt import MqttSettings
from palmlock.settings.osdp import OsdpSettings
from palmlock.settings.rig import RigSettings
from palmlock.settings.store import StoreSettings


class Settings(RigSettings, frozen=True):
    door: DoorSettings = DoorSettings()
    recognition: RecognitionSettings = RecognitionSettings()
    lockout: LockoutSettings = LockoutSettings()
    enrolment: EnrolmentSettings = EnrolmentSettings()
    store: StoreSettings = StoreSettings()
    backup: BackupSettings = BackupSettings()
    console: ConsoleSettings = ConsoleSettings()
    mqtt: MqttSettings = MqttSettings()
    osdp: OsdpSettings = OsdpSettings()
    file: Path | None = None  # where these were read from; it is no key

    def check_together(self) -> None:
        for name in ("exit_button", "door_contact"):
            if self.osdp.connected_to == "panel" and getattr(self.pins, name) is not None:
                raise ValueError(f"behind a panel, the lock is the panel's: wire pins.{name} to it instead")
