"""Photographs of real hands, through the commands that an owner would type."""

import json
from collections import defaultdict

import cv2
import pytest
from click.testing import CliRunner

import handid
import needs
from handid.synthetic import Hand, render
from palmlock.fronts.cli.main import app
from palmlock.images import read_image
from support.scenes import rows_of

PEOPLE = 6


def palmlock(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def outcome(image):
    events = palmlock("replay", "--ir", image)
    return [(event["event"], event.get("person")) for event in events if event["event"] != "hint"]


def test_a_later_frame_of_an_enrolled_hand_unlocks_and_another_persons_does_not():
    listing, images = needs.hand_list("nir-hands")
    hands = defaultdict(lambda: defaultdict(list))
    for row in rows_of(listing.parent, listing.stem):
        hands[row["hand"]][row["role"]].append(images / row["ir"])
    complete = [(name, roles) for name, roles in hands.items() if len(roles["enroll"]) == 3]
    enrolled, strangers = complete[:PEOPLE], complete[-PEOPLE:]
    for name, roles in enrolled:
        palmlock("enroll", name, *(word for image in roles["enroll"] for word in ("--ir", image)))
    for name, roles in enrolled:
        assert outcome(roles["probe"][0]) == [("unlocked", name), ("locked", None)]
    for _, roles in strangers:
        assert outcome(roles["probe"][0]) == [("denied", None)]


def usable(photo):
    try:
        handid.extract(read_image(photo))
    except handid.Retry:
        return False
    return True


def test_no_pi_noir_photograph_opens_a_door_that_does_not_know_it(tmp_path):
    photos = sorted(needs.photos().glob("*.jpg"))
    cv2.imwrite(str(tmp_path / "resident.png"), render(Hand(1)).ir)
    palmlock("enroll", "Resident A", "--ir", tmp_path / "resident.png")
    outcomes = {photo.name: outcome(photo) for photo in photos}
    assert all(result in ([("denied", None)], [("retry", None)]) for result in outcomes.values()), outcomes
    # Sensor noise may tip a borderline photograph either way, but the door loses no more than that.
    lost = [photo.name for photo in photos if usable(photo) and outcomes[photo.name] == [("retry", None)]]
    assert len(lost) <= 2, lost


def test_a_pi_noir_photograph_that_was_enrolled_unlocks_when_shown_turned(tmp_path):
    for photo in sorted(needs.photos().glob("*.jpg")):
        try:
            handid.check_enrolment([handid.extract(read_image(photo))])
        except handid.Retry:
            continue
        palmlock("enroll", "Resident A", "--ir", photo)
        image = read_image(photo)
        height, width = image.shape[:2]
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), 12, 0.9)
        cv2.imwrite(str(tmp_path / "turned.png"), cv2.warpAffine(image, turn, (width, height)))
        assert outcome(tmp_path / "turned.png") == [("unlocked", "Resident A"), ("locked", None)]
        return
    pytest.fail("no photograph is good enough to enrol")
