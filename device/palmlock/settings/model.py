"""All the tables of the settings file."""

from pydantic import Field

from palmlock.settings.console import ConsoleSettings
from palmlock.settings.door import DoorSettings, EnrolmentSettings, LockoutSettings, RecognitionSettings
from palmlock.settings.mqtt import MqttSettings
from palmlock.settings.rig import RigSettings
from palmlock.settings.store import StoreSettings


class Settings(RigSettings):
    door: DoorSettings = Field(default_factory=DoorSettings)
    recognition: RecognitionSettings = Field(default_factory=RecognitionSettings)
    lockout: LockoutSettings = Field(default_factory=LockoutSettings)
    enrolment: EnrolmentSettings = Field(default_factory=EnrolmentSettings)
    store: StoreSettings = Field(default_factory=StoreSettings)
    console: ConsoleSettings = Field(default_factory=ConsoleSettings)
    mqtt: MqttSettings = Field(default_factory=MqttSettings)
