import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from handid.palm import lines
from handid.palm.compare import SAME_HAND, likeness
from handid.palm.lines import SIZE, Lines, code_picture
from handid.sample import Palm
from support.hands import cut


def changed(palm, image=None, valid=None):
    image = palm.image if image is None else np.clip(image, 0, 255).astype(np.uint8)
    return Lines.of_palm(Palm(image, palm.valid if valid is None else valid, palm.to_frame))


def test_signs_are_those_of_plain_filtering():
    coded = Lines.of_palm(cut(1).palms["ir"])
    for bit, kernel in enumerate(lines._FILTERS):
        response = cv2.filter2D(coded.detail, -1, kernel.reshape(9, 9), borderType=cv2.BORDER_CONSTANT)
        clear = np.abs(response) > 1e-3
        assert clear.mean() > 0.5
        assert np.array_equal((coded.code[0] >> bit & 1)[clear], response[clear] > 0)


def test_gain_and_shading_leave_little_mark():
    palm = cut(1).palms["visible"]
    shaded = changed(palm, palm.image * np.linspace(0.4, 1.1, len(palm.image)))
    assert likeness(shaded, changed(palm)) > 0.8 * likeness(changed(palm), changed(palm))


@given(seed=st.integers(0, 2**32), edge=st.integers(0, 192))
def test_what_lies_off_the_hand_changes_no_strong_bit(seed, edge):
    palm = cut(2).palms["ir"]
    valid = palm.valid & (np.arange(192) < edge)
    clutter = np.where(valid, palm.image, np.random.default_rng(seed).integers(256, size=valid.shape))
    one, other = changed(palm, valid=valid).code, changed(palm, clutter, valid).code
    assert np.array_equal(one, other)
    assert not one[1][:, edge // 2 :].any()


def test_a_blank_palm_has_no_strong_bits():
    palm = cut(1).palms["ir"]
    assert not changed(palm, np.full_like(palm.image, 140)).code[1].any()


def test_strangers_who_share_a_flat_corner_do_not_match():
    def with_corner(seed):
        palm = cut(seed).palms["ir"]
        image = palm.image.copy()
        image[90:, 90:] = 60
        return changed(palm, image)

    assert max(likeness(with_corner(1), with_corner(seed)) for seed in range(2, 8)) < SAME_HAND


def test_the_picture_of_a_code_shows_the_palm_and_not_the_margin():
    picture = code_picture(cut(1).palms["visible"])
    assert picture.shape == (SIZE // 2, SIZE // 2, 3)
    assert picture[10:-10, 10:-10].mean() > 30
    assert not picture[:3].any()


def test_a_bold_mark_that_two_palms_share_is_left_out_of_the_code():
    palm = cut(1).palms["ir"]
    creased = cv2.line(palm.image.copy(), (20, 96), (170, 96), 40, 3)
    assert changed(palm).code[1, 48, 15:80].any()
    assert not changed(palm, creased).code[1, 48, 15:80].any()
