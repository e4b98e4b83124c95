from pathlib import Path

import pytest

from palmlock.errors import UserError
from palmlock.settings import places
from palmlock.settings.loading import MAX_BYTES, load_settings
from palmlock.settings.model import Settings


def write(content):
    path = places.data_folder() / "settings.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_with_no_file_the_defaults_apply():
    assert places.settings_file() is None
    assert load_settings() == Settings()


def test_a_file_saved_on_windows_is_read():
    write("\ufeff[door]\r\nunlock_seconds = 6\r\n")
    assert load_settings().door.unlock_seconds == 6


def test_a_number_or_a_yes_may_be_in_quotes():
    write('[door]\nunlock_seconds = "6"\nforced_alarm = "Off"\n[console]\nenabled = "yes"')
    door, console = load_settings().door, load_settings().console
    assert (door.unlock_seconds, door.forced_alarm, console.enabled) == (6, False, True)


def test_the_variable_names_the_file_and_then_it_must_exist(monkeypatch, tmp_path):
    write("")
    monkeypatch.setenv("PALMLOCK_SETTINGS", str(tmp_path / "other.toml"))
    with pytest.raises(UserError, match=r"cannot read .*other\.toml"):
        load_settings()


def test_a_broken_link_is_an_error_and_not_the_defaults(tmp_path):
    path = write("")
    path.unlink()
    path.symlink_to(tmp_path / "gone")
    with pytest.raises(UserError, match="cannot read"):
        load_settings()


def test_the_installed_settings_belong_only_to_the_installed_data(monkeypatch, tmp_path):
    monkeypatch.setattr(places, "SYSTEM_DATA", tmp_path)
    monkeypatch.setattr(places, "SYSTEM_SETTINGS", Path(__file__))
    assert places.settings_file() is None
    monkeypatch.delenv("PALMLOCK_DATA")
    assert (places.data_folder(), places.settings_file()) == (tmp_path, Path(__file__))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[door]\nunlock_secs = 3", r"unknown key door.unlock_secs \(did you mean door.unlock_seconds"),
        ("unlock_seconds = 3", "did you mean door.unlock_seconds"),
        ("[Door]\nunlock_seconds = 3", r"unknown key Door \(did you mean door\?"),
        ("[door]\nunlock_seconds = 300", "door.unlock_seconds = 300: .* 30"),
        ("[door]\nunlock_seconds = nan", "door.unlock_seconds = nan"),
        ("[door]\nunlock_seconds = true", "door.unlock_seconds: must be a number"),
        ("[cameras]\noffset = [0, 0, 0, 0, 0, inf]", "cameras.offset = .*a list of 6"),
        ("[pins]\nexit_button = 'null'", "pins.exit_button = 'null': it takes 2 to 27"),
        ('[mqtt]\ndoor_id = "front\\n"', "mqtt.door_id"),
        ("[mqtt]\nport = 0\n[door]\nunlock_seconds = 0", "mqtt.port = 0: .*; door.unlock_seconds = 0"),
        ("file = '/other.toml'", "unknown key file"),
        ("door = 3", "door = 3: must be a table"),
        ("[pins]\nbuzzer = 17", "GPIO 17 is used twice: by relay and by buzzer"),
        ("[recognition]\nmethod = 'mobile'", "recognition.method = 'mobile'"),
        ("[lockout]\nfirst_seconds = 600", "lockout: longest_seconds"),
        ("[door]\nunlock_seconds = 3,5", "not valid TOML.*line 2"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("[door]".encode("utf-16"), "UTF-8"),
        ("#" * (MAX_BYTES + 1), "at most"),
        ("a." * 6000 + "a = 1", "a line may hold at most"),
        (f"[console]\naddress = '{'9' * 5000}'", "console.address: .{1,300}$"),
        ("".join(f"key{number} = 1\n" for number in range(120)), "unknown key key19[^;]* and 100 more$"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_mistake_is_named(content, message):
    write(content)
    with pytest.raises(UserError, match=rf"settings\.toml.*{message}"):
        load_settings()
