import math

import numpy as np
import pytest

import handid
from handid import Refusal
from handid.methods.default.fusion import STRANGERS
from handid.synthetic import SPOOF_KINDS, Hand, Pose, Spoof, render
from support.hands import crops, cut, frames, gallery_of, whole


@pytest.fixture(scope="module")
def door():
    return gallery_of(range(4), whole)


@pytest.mark.parametrize("seed", range(4))
def test_owners_get_in_and_strangers_do_not(door, seed):
    assert door.identify(whole(seed, 5)).key == f"hand {seed}"
    refused = door.identify(whole(10 + seed))
    assert (refused.key, refused.refusal) == (None, Refusal.NO_MATCH)
    assert refused.score < refused.threshold


def test_scores_are_finite_for_every_hand_and_rank_the_owner_first(door):
    scores = door.scores(whole(2, 5))
    assert set(scores) == {f"hand {seed}" for seed in range(4)}
    assert np.isfinite(list(scores.values())).all()
    assert max(scores, key=scores.get) == "hand 2"
    assert set(door.matcher_scores(whole(2, 5))) == {"fused", "ir palm", "visible palm", "geometry"}


def test_an_empty_gallery_knows_nobody():
    assert handid.Gallery().identify(cut(1)).refusal is Refusal.NO_MATCH
    assert handid.Gallery().scores(cut(1)) == {}


def test_a_removed_or_replaced_hand_no_longer_matches():
    gallery = gallery_of([1, 2])
    gallery.remove("hand 1")
    gallery.add("hand 2", [cut(3)])
    assert [gallery.identify(cut(seed, 5)).key for seed in (1, 2, 3)] == [None, None, "hand 2"]
    assert len(gallery) == 1


def test_stored_samples_and_cached_codes_decide_alike(door):
    gallery = handid.Gallery()
    for seed in range(4):
        stored = [handid.Sample.from_bytes(whole(seed, pose).to_bytes()) for pose in range(3)]
        gallery.add_encoded(f"hand {seed}", [gallery.encode(sample) for sample in stored])
    assert gallery.identify(whole(1, 5)) == door.identify(whole(1, 5))


def test_two_people_who_both_match_is_a_refusal_but_one_person_twice_is_not():
    gallery = gallery_of([1, 2])
    gallery.add("again", [cut(1, 4)])
    assert gallery.identify(cut(1, 5)).refusal is Refusal.AMBIGUOUS
    gallery.add("again", [cut(1, 4)], person="hand 1")
    assert gallery.identify(cut(1, 5)).key in ("hand 1", "again")


@pytest.mark.parametrize("band", ["ir", "visible"])
def test_a_probe_must_carry_every_enrolled_band(band):
    assert gallery_of([1]).identify(cut(1, 5, (band,))).refusal is Refusal.MISSING_BAND


@pytest.mark.parametrize("band", ["ir", "visible"])
def test_a_one_band_hand_matches_unless_the_rig_requires_both(band):
    def gallery(**options):
        gallery = gallery_of([2], **options)
        gallery.add("one band", [cut(1, 0, (band,))])
        return gallery

    assert gallery().identify(cut(1, 5)).key == "one band"
    assert gallery(required_bands=("ir", "visible")).identify(cut(1, 5)).refusal is Refusal.MISSING_BAND


def test_the_threshold_follows_the_chance_and_the_number_of_samples():
    def threshold(seeds, chance):
        return gallery_of(seeds, stranger_chance=chance).identify(cut(20)).threshold

    tenfold = STRANGERS.decay * math.log(10)
    assert threshold([1], 1e-5) - threshold([1], 1e-4) == pytest.approx(tenfold)
    assert threshold(range(10), 1e-4) - threshold([1], 1e-4) == pytest.approx(tenfold)
    assert 3 * STRANGERS.chance(threshold([1], 1e-4)) < 1e-4 / 5


@pytest.mark.parametrize("kind", SPOOF_KINDS)
def test_no_spoof_of_an_enrolled_hand_gets_in(door, kind):
    for seed in range(2):
        shown = render(Spoof(Hand(seed), kind), Pose.random(seed))
        try:
            key = door.identify(handid.extract(shown.ir, shown.visible)).key
        except handid.Retry:
            key = None
        assert key is None


@pytest.mark.parametrize("band", [0, 1])
def test_one_picture_in_both_bands_is_a_spoof(band):
    picture = crops(1, 5)[band]
    assert gallery_of([1]).identify(handid.extract_palm(picture, picture)).refusal is Refusal.SPOOF


def test_a_grainy_print_of_both_bands_blended_is_a_spoof():
    ir, visible = crops(1, 5)
    blend = 0.6 * ir + 0.4 * visible.mean(axis=2)
    grain = np.random.default_rng(0).normal(0, 9, (2, *ir.shape))
    probe = handid.extract_palm(*np.clip(blend + grain, 4, 250).astype(np.uint8))
    assert handid.liveness.looks_live(probe)
    assert gallery_of([1]).identify(probe).refusal is Refusal.SPOOF


@pytest.mark.parametrize(
    ("straight", "crosswise", "live"),
    [
        ((18, 25), (9, 9), True),
        ((8, 25), (9, 9), True),  # faint veins
        ((7, 24), (12, 4), False),  # the visible picture, so grainy that the products pass
        ((20, 6), (3, 6), False),  # the infrared picture, the same
        ((10, 10), (8, 8), False),  # a blend of both
    ],
)
def test_each_band_must_prefer_its_own_template(straight, crosswise, live):
    scores = (dict(zip(("ir", "visible"), pair, strict=True)) for pair in (straight, crosswise))
    assert handid.liveness.fits_as_skin(*scores) is live


@pytest.mark.parametrize(("ir", "visible"), [(1, 2), (2, 1), (1, 9), (9, 1)])
def test_bands_of_two_people_are_refused(ir, visible):
    assert gallery_of([1, 2]).identify(handid.extract_palm(crops(ir, 5)[0], crops(visible, 5)[1])).key is None


def test_the_right_shape_does_not_carry_another_palm_or_none(door):
    shape = whole(1).outline
    assert door.identify(handid.Sample(whole(11).palms, shape)).key is None
    assert door.identify(handid.Sample({}, shape)).key is None


def test_a_hand_enrolled_by_shape_alone_never_matches():
    gallery = handid.Gallery()
    gallery.add("shape", [handid.Sample({}, whole(1).outline)])
    assert gallery.identify(whole(1)).key is None


def test_the_shape_nudges_the_score(door):
    palms = whole(1, 5).palms
    own, none = (door.identify(handid.Sample(palms, outline)).score for outline in (whole(1).outline, None))
    assert own - none == pytest.approx(0.7)


def test_another_reading_of_the_landmarks_can_match(door):
    assert door.identify(handid.Sample(whole(11).palms, alternates=(whole(1, 5),))).key == "hand 1"


def test_a_presentation_gathers_evidence_that_no_frame_has_alone():
    def grainy(frame, grain):
        noise = np.random.default_rng(frame).normal(0, grain, (192, 192))
        return handid.extract_palm(ir=np.clip(crops(1, frame)[0] + noise, 4, 250).astype(np.uint8))

    enrolled, samples = grainy(9, 26), [grainy(frame, 22) for frame in range(handid.MAX_LOOKS)]
    galleries = (gallery_of([1], lambda *_: enrolled, stranger_chance=2.0**-n) for n in range(7, 29))
    too_strict = next(each for each in galleries if not any(each.identify(s).key for s in samples))
    presentation = too_strict.presentation()
    assert "hand 1" in [presentation.offer(sample).key for sample in samples]


def test_a_presentation_takes_five_frames_and_no_more(door):
    presentation = door.presentation()
    assert [presentation.offer(whole(11, pose)).key for pose in range(5)] == [None] * 5
    assert presentation.spent
    with pytest.raises(RuntimeError, match="at most 5"):
        presentation.offer(whole(1))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: handid.Gallery("nearest"), ValueError, "unknown method"),
        (lambda: handid.Gallery(stranger_chance=0.5), ValueError, "stranger_chance"),
        (lambda: handid.Gallery(stranger_chance=math.nan), ValueError, "stranger_chance"),
        (lambda: handid.Gallery().add("key", []), ValueError, "1 to 64 samples"),
        (lambda: handid.Gallery().add_encoded("key", [b"\x01" * 4217]), ValueError, "no known band"),
        (lambda: handid.Gallery().identify(frames(1).ir), TypeError, "expected a sample"),
    ],
)
def test_misuse_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("hidden", ["ir", "visible"])
def test_a_hand_with_many_rivals_is_found_whichever_band_is_hard(hidden):
    images = dict(zip(("ir", "visible"), crops(1, 5), strict=True))
    images[hidden] = np.roll(images[hidden], 30, axis=0)
    assert gallery_of(range(20)).identify(handid.extract_palm(**images)).key == "hand 1"


def test_hands_are_found_after_a_one_band_hand_has_put_the_bands_rows_out_of_step():
    gallery = handid.Gallery()
    gallery.add("one band", [cut(0, 0, ("ir",))])
    for seed in range(1, 24):
        gallery.add(f"hand {seed}", [cut(seed)])
    gallery.remove("one band")
    assert [gallery.identify(cut(seed, 3)).key for seed in (0, 1, 23)] == [None, "hand 1", "hand 23"]
