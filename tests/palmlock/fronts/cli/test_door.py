import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from handid.synthetic import render
from palmlock.errors import UserError
from palmlock.fronts.cli.main import app
from palmlock.settings.places import data_folder
from support.simulated import RESIDENT, enrol


def palmlock(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def events(*arguments):
    return [json.loads(line) for line in palmlock(*arguments, "--json").splitlines()]


def kinds(*arguments):
    return [event["event"] for event in events(*arguments)]


def on_disk():
    return {file: file.read_bytes() for file in data_folder().iterdir()}


@pytest.fixture
def stills(tmp_path):
    frames = render(RESIDENT)
    cv2.imwrite(str(tmp_path / "ir.png"), frames.ir)
    cv2.imwrite(str(tmp_path / "visible.png"), frames.visible)
    return tmp_path / "ir.png", tmp_path / "visible.png"


def test_the_demo_tells_the_whole_story_and_touches_no_real_data(tmp_path):
    data_folder().mkdir()
    (data_folder() / "settings.toml").write_text("not even TOML")
    story = events("demo", "--picture", tmp_path / "seen.png")
    assert [event.get("person") for event in story if event["event"] == "unlocked"] == [
        "Resident A",
        "Resident B",
        None,
    ]
    assert [event["reason"] for event in story if event["event"] == "denied"] == ["no_match", "spoof"]
    assert {"enrolled", "retry", "locked", "picture"} <= {event["event"] for event in story}
    assert cv2.imread(str(tmp_path / "seen.png")).std() > 10
    assert [file.name for file in data_folder().iterdir()] == ["settings.toml"]


def test_the_demo_reads_as_sentences_even_where_it_cannot_save_its_picture(tmp_path):
    text = palmlock("demo", "--picture", tmp_path / "missing" / "seen.png")
    assert "Unlocked for Resident A" in text
    assert "Refused: this is not a live palm" in text


def test_replay_reports_the_relay_and_leaves_the_store_as_it_was(stills):
    enrol(data_folder(), {"Resident A": RESIDENT})
    before = on_disk()
    unlocked, locked = events("replay", "--ir", stills[0], "--visible", stills[1])
    assert (unlocked["event"], unlocked["person"], locked["event"]) == ("unlocked", "Resident A", "locked")
    assert locked["at"] - unlocked["at"] == pytest.approx(4, abs=0.01)
    assert on_disk() == before


def test_one_band_does_not_open_for_a_hand_enrolled_with_two(stills):
    enrol(data_folder(), {"Resident A": RESIDENT})
    assert kinds("replay", "--ir", stills[0]) == ["denied"]


def test_replay_follows_the_doors_settings(stills):
    enrol(data_folder(), {"Resident A": RESIDENT}, two_bands=False)
    (data_folder() / "settings.toml").write_text("[door]\nunlock_seconds = 9")
    unlocked, locked = events("replay", "--ir", stills[0])
    assert locked["at"] - unlocked["at"] == pytest.approx(9, abs=0.01)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_frame_with_no_hand_is_a_retry(tmp_path, level):
    cv2.imwrite(str(tmp_path / "flat.png"), np.full((480, 640), level, np.uint8))
    assert [kind for kind in kinds("replay", "--ir", tmp_path / "flat.png") if kind != "hint"] == ["retry"]


def test_what_record_makes_replay_plays(tmp_path):
    enrol(data_folder(), {"Resident A": RESIDENT})
    (made,) = events("record", tmp_path / "visit", "--simulated", "--seconds", 4)
    assert made["frames"] > 3
    assert (tmp_path / "visit").stat().st_mode & 0o077 == 0
    story = events("replay", tmp_path / "visit")
    assert [(event["event"], event["reason"]) for event in story] == [
        ("unlocked", "hand"),
        ("extended", "exit_button"),
        ("locked", "time"),
    ]
    with pytest.raises(UserError, match="not empty"):
        palmlock("record", tmp_path / "visit", "--simulated")


def test_bad_input_to_replay_names_its_cause(tmp_path, stills):
    def refused(message, *arguments):
        with pytest.raises(UserError, match=message):
            palmlock("replay", *arguments)

    refused("either a recording")
    refused("either a recording", tmp_path, "--ir", stills[0])
    refused("either a recording", "--visible", stills[1])
    refused("no recording at", tmp_path / "nowhere")
    refused("has no timeline.txt", tmp_path)
    refused("an image.*--ir", stills[0])
    (tmp_path / "timeline.txt").write_text("palmlock recording 1\n1 frame ir=gone.png")
    refused("names gone.png", tmp_path)
    refused("not an image", "--ir", tmp_path / "timeline.txt")
