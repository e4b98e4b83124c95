import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handid.palm import lines
from handid.palm.compare import SAME_HAND, likeness
from handid.palm.filters import FILTERS, coded
from handid.palm.lines import SIZE, Lines, code_picture
from handid.sample import Palm
from support.hands import cut


def changed(palm, image=None, valid=None):
    image = palm.image if image is None else np.clip(image, 0, 255).astype(np.uint8)
    return Lines.of_palm(Palm(image, palm.valid if valid is None else valid, palm.to_frame))


def test_signs_are_those_of_plain_filtering():
    palm = Lines.of_palm(cut(1).palms["ir"])
    detail = palm.detail / palm.detail.std()
    code, pooled = coded(detail, palm.inside)
    for bit, kernel in enumerate(FILTERS):
        response = cv2.filter2D(detail, -1, kernel, borderType=cv2.BORDER_CONSTANT)
        clear = np.abs(response) > 1e-3
        assert clear.mean() > 0.5
        assert np.array_equal((code[0] >> bit & 1)[clear], response[clear] > 0)
        assert np.allclose(pooled[..., bit], (response**2).reshape(24, 4, 24, 4).sum(axis=(1, 3)), 1e-3, 1e-3)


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


def test_a_bold_fold_is_left_out_of_the_code_and_the_skin_across_it_is_not():
    palm = cut(1).palms["ir"]
    fold = 1 - 0.3 * np.exp(-0.5 * ((np.arange(192) - 96) / 3) ** 2)[:, None]
    along, across = 1 << 2, 1 << 0  # the filters for level and for upright lines
    plain, folded = (
        code[1, 45:52, 20:76] for code in (changed(palm).code, changed(palm, palm.image * fold).code)
    )
    assert (plain & along).any() and not (folded & along).any()
    assert (folded & across).any()


def test_specks_of_dirt_are_wiped_off_and_a_clean_palm_is_left_alone(monkeypatch):
    palm = cut(1).palms["ir"]
    dirty = palm.image.copy()
    for x, y in np.random.default_rng(0).integers(20, 172, (400, 2)).tolist():
        cv2.circle(dirty, (x, y), 1, int(0.6 * palm.image[y, x]), -1)
    clean, wiped = changed(palm), changed(palm, dirty)
    monkeypatch.setattr(lines, "is_specked", lambda *_: False)
    assert np.array_equal(changed(palm).code, clean.code)
    assert likeness(wiped, clean) > 1.3 * likeness(changed(palm, dirty), clean)


def test_a_palm_of_another_size_is_refused():
    palm = cut(1).palms["ir"]
    with pytest.raises(ValueError, match="192 px square"):
        changed(palm, valid=palm.valid[:100])
