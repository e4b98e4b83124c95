import io
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from unittest.mock import Mock, patch

import cv2
import numpy as np
import pytest
from PIL import Image

import handid
from handid.synthetic import Hand, Pose, render
from palmlock import images  # noqa: F401, since it teaches Pillow to write HEIC
from palmlock.errors import UserError
from palmlock.fronts.control.client import running_door
from palmlock.fronts.serving import open_fronts
from palmlock.operations.groups.photos import Photo
from palmlock.simulation.door import Simulation


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")

    @cache
    def options(hand, take):
        frames = render(Hand(hand), Pose.random(take), seed=take)
        ir, visible = (folder / f"{hand}-{take}-{band}.bmp" for band in ("ir", "visible"))
        cv2.imwrite(ir, frames.ir)
        cv2.imwrite(visible, frames.visible)
        return "--ir", ir, "--visible", visible

    return options


@pytest.fixture
def blank(tmp_path):
    cv2.imwrite(tmp_path / "blank.png", np.zeros((480, 640), np.uint8))
    return tmp_path / "blank.png"


def test_identify_exits_by_its_outcome(palmlock, photo, blank):
    assert "as an admin" in palmlock("enroll", "A", *photo(1, 1), *photo(1, 2)).out
    probes = photo(1, 3), photo(2, 3), photo(1, 3)[:2], ("--ir", blank)
    outcomes = [palmlock("identify", *probe, "--json") for probe in probes]
    assert [(each.code, each.json["outcome"], each.json["person"]) for each in outcomes] == [
        (0, "match", "A"),
        (1, "no_match", None),
        (1, "no_match", None),
        (1, "retry", None),
    ]
    palmlock("users", "suspend", "A", "--yes")
    assert palmlock("identify", *photo(1, 3)).out == "Match: A, who may not enter now (suspended).\n"


def test_a_command_runs_again_once_a_damaged_kernel_cache_is_emptied(palmlock, blank, monkeypatch):
    monkeypatch.setattr(handid, "extract", Mock(side_effect=[EOFError, handid.Retry(handid.Reason.CLOSER)]))
    monkeypatch.setattr("palmlock.daemon.kernels.heal_cache", lambda error: isinstance(error, EOFError))
    assert palmlock("identify", "--ir", blank, "--json").json["reason"] == "closer"


def test_another_method_reads_the_samples_already_enrolled(palmlock, photo):
    palmlock("enroll", "A", *photo(1, 1), *photo(1, 2), *photo(1, 4))
    result = palmlock("identify", *photo(1, 2), "--method", "bispectral", "--json").json
    assert (result["person"], result["method"]) == ("A", "bispectral")


def test_bad_input_is_named_and_stores_nothing(palmlock, photo, blank, tmp_path):
    good = photo(1, 1)[:2]
    (tmp_path / "empty").touch()
    assert palmlock("enroll", "A", *good, "--ir", blank).refused("blank.png")
    assert palmlock("enroll", "A", *good, "--ir", tmp_path / "empty").refused("is empty")
    assert palmlock("enroll", "A", *good, *photo(2, 1)[:2]).refused("same hand")
    assert palmlock("enroll", "A", *good, *photo(1, 2)).refused("one --visible for each")
    assert palmlock("enroll", " ", *good).refused("empty")
    assert palmlock("enroll", "A").refused("not running")
    assert palmlock("identify", "--ir", tmp_path / "empty").refused("is empty")
    assert palmlock("identify").refused("--ir")
    assert palmlock("users", "list", "--json").json == palmlock("log", "--json").json == []


@pytest.fixture
def album(tmp_path, photo):
    """Three ordinary photos of one hand, as phones save them."""
    (tmp_path / "album").mkdir()
    for take, suffix in ((1, "HEIC"), (2, "avif"), (10, "jpg")):
        Image.open(photo(1, take)[3]).save(tmp_path / f"album/IMG_{take}.{suffix}", quality=90, speed=10)
    (tmp_path / "album/Thumbs.db").touch()
    return tmp_path / "album"


def test_unusable_photos_in_a_folder_are_skipped_by_name(palmlock, photo, album, blank):
    blank.rename(album / "wall.png")
    (album / "cut.jpg").write_bytes((album / "IMG_10.jpg").read_bytes()[:2000])
    run = palmlock("enroll", "A", album, "--json")
    assert (run.code, run.json["samples"], run.err.count("skipped")) == (0, 3, 2)
    assert "wall.png: no hand" in run.err and "cut.jpg is a truncated" in run.err
    assert palmlock("identify", photo(1, 3)[3]).out == "Match: A.\n"


def test_another_hand_or_a_mistyped_name_among_the_photos_is_never_skipped(palmlock, photo, album):
    assert palmlock("enroll", "A", album, photo(2, 1)[3]).refused("2-1-visible.bmp: give photos of one hand")
    assert palmlock("enroll", "A", album, "IMG_7.jpg").refused("cannot read IMG_7.jpg")
    assert palmlock("enroll", "A", album.parent).refused("holds no images")
    printed = photo(1, 3)[1]
    assert palmlock("enroll", "A", *photo(1, 1), *photo(1, 2), "--ir", printed, "--visible", printed).refused(
        "as a print does"
    )
    assert palmlock("users", "list", "--json").json == []


@pytest.mark.parametrize(
    "typed",
    [
        "A --ir ir/1.bmp ir/2.bmp --visible visible/1.bmp visible/2.bmp",
        "--ir ir --visible visible A",
        "A ir/1.bmp ir/2.bmp visible/1.bmp visible/2.bmp",
        "A .",
    ],
)
def test_two_bands_pair_up_however_they_are_given(palmlock, photo, tmp_path, monkeypatch, typed):
    monkeypatch.chdir(tmp_path)
    for band, position in (("ir", 1), ("visible", 3)):
        (tmp_path / band).mkdir()
        for take in (1, 2):
            shutil.copy(photo(1, take)[position], f"{band}/{take}.bmp")
    assert palmlock("enroll", *typed.split(), "--json").json["samples"] == 2
    assert [palmlock("identify", *probe).code for probe in (photo(1, 3), photo(1, 3)[2:])] == [0, 1]


def test_one_band_is_enough_only_without_a_two_camera_door(palmlock, photo, tmp_path):
    assert palmlock("enroll", "A", *photo(1, 1)[:2]).code == 0
    (tmp_path / "data/settings.toml").write_text("")
    assert palmlock("enroll", "B", *photo(2, 1)[:2]).refused("two bands")
    (tmp_path / "data/settings.toml").write_text('[cameras]\nlayout = "single"')
    assert palmlock("enroll", "B", *photo(2, 1)[:2]).code == 0


@pytest.fixture
def running(tmp_path):
    with Simulation(tmp_path / "data", fronts=open_fronts) as simulation:
        yield simulation


def enrol_at(door, hand, palmlock, *arguments):
    with ThreadPoolExecutor() as pool:
        asked = threading.Event()
        ask = door.daemon.start_enrolment
        with patch.object(door.daemon, "start_enrolment", lambda *given: (ask(*given), asked.set())):
            command = pool.submit(palmlock, "enroll", *arguments)
            assert asked.wait(60)
        while door.daemon.status().enrolling:
            door.present(hand)
        return command.result()


def test_commands_at_the_real_daemon(running, palmlock):
    assert "Sample 4 of 4" in enrol_at(running, Hand(1), palmlock, "A").out
    assert enrol_at(running, Hand(2), palmlock, "B", "--admin", "--json").json["admin"]
    assert enrol_at(running, Hand(1), palmlock, "C", "--json").refused("already enrolled")
    palmlock("users", "suspend", "A", "--yes")
    running.present(Hand(1))
    assert running.relay_history == []
    assert "running, locked, closed" in palmlock("status").out
    assert palmlock("unlock").code == 0
    running.advance(10)
    running.present(Hand(2))
    running.advance(10)
    assert [on for _, on in running.relay_history] == [True, False, True, False]
    by_command, by_hand = palmlock("log", "--event", "unlocked", "--json").json
    assert by_command["actor"].startswith(f"uid {os.geteuid()}") and by_hand["person"] == "B"
    assert [bool(person["last_seen"]) for person in palmlock("users", "list", "--json").json] == [False, True]


def test_a_running_door_reads_the_photos_so_the_command_needs_no_kernels(running, palmlock, photo, blank):
    run = palmlock("enroll", "A", *photo(1, 1), "--ir", blank, "--visible", blank, *photo(1, 2), "--json")
    assert (run.json["samples"], run.err.count("skipped")) == (2, 1)
    assert palmlock("enroll", "B", *photo(2, 1), *photo(3, 1)).refused("give photos of one hand")
    assert palmlock("identify", "--ir", blank, "--json").json["reason"] == "no_hand"
    assert palmlock("identify", *photo(2, 3)).code == 1
    program = "import sys; sys.modules['numba'] = None; from palmlock.fronts.cli.main import main; main()"
    assert (
        subprocess.check_output([sys.executable, "-c", program, "identify", *photo(1, 3)]) == b"Match: A.\n"
    )
    assert running.relay_history == []


def test_the_door_refuses_pixels_that_do_not_fit_their_shape(running):
    photos = running_door(running.location.folder).photos
    for shape, cause in (((480, 640, 1), "cut short"), ((4, 4, 2), "malformed"), ((9000, 1, 1), "malformed")):
        with pytest.raises(UserError, match=cause):
            photos.identify(Photo("a.png", {"ir": shape}), io.BytesIO(bytes(9000)))


def test_the_result_names_the_hand_that_was_enrolled_whatever_the_clock_says(running, palmlock, monkeypatch):
    enrol_at(running, Hand(1), palmlock, "A")
    monkeypatch.setattr(running.context.time, "known", lambda: None)
    second = enrol_at(running, Hand(2), palmlock, "A", "--second-hand", "--json").json
    assert running.context.store.directory.hands[second["hand"]].number == 2


def test_an_interrupted_enrolment_is_cancelled(running, palmlock, monkeypatch):
    monkeypatch.setattr("palmlock.fronts.cli.hands._follow_enrolment", Mock(side_effect=KeyboardInterrupt))
    assert palmlock("enroll", "B").code != 0
    assert (running.events[-1].kind, running.events[-1].reason) == ("enrolment_ended", "cancelled")
