import io
import zlib
from contextlib import suppress
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import handid
from handid import Sample
from handid.palm.lines import Lines
from handid.sample_formats import MAGIC, MAX_BYTES
from support.hands import cut, gallery_of, whole


def compacted(sample):
    return Sample.from_bytes(sample.to_bytes(compact=True))


def jpeg(mode="L", size=(192, 192), kind="JPEG"):
    file = io.BytesIO()
    Image.new(mode, size).save(file, kind)
    return file.getvalue()


def forged(**parts):
    content = msgspec.msgpack.decode(whole(1).to_bytes(compact=True)[len(MAGIC) :])
    return MAGIC + msgspec.msgpack.encode(
        {kind: each | parts.get(kind, {}) for kind, each in content.items()}
    )


def test_a_compact_sample_is_small_and_changes_only_its_crops_and_contour_a_little():
    sample, back = whole(1), compacted(whole(1))
    assert len(sample.to_bytes(compact=True)) < 13_500
    assert np.abs(back.outline.contour - sample.outline.contour).max() <= 1 / 32
    for band, palm in sample.palms.items():
        assert np.std(back.palms[band].image - palm.image.astype(float)) < 2
        np.testing.assert_equal(vars(replace(back.palms[band], image=palm.image)), vars(palm))
    np.testing.assert_equal(vars(replace(back.outline, contour=sample.outline.contour)), vars(sample.outline))


def test_its_arrays_are_of_the_kinds_that_the_kernels_were_compiled_for():
    def kinds(sample):
        values = [value for part in (*sample.palms.values(), sample.outline) for value in vars(part).values()]
        arrays = [value for value in values if isinstance(value, np.ndarray)]
        return [(each.dtype, each.shape, each.flags.writeable, each.flags.c_contiguous) for each in arrays]

    assert kinds(compacted(whole(1))) == kinds(Sample.from_bytes(whole(1).to_bytes()))


@pytest.mark.parametrize("contrast", [1, 0.25])
def test_a_faint_palm_keeps_its_lines_as_a_bold_one_does(contrast):
    palm = whole(1).palms["ir"]
    palm = replace(palm, image=np.rint(palm.image * contrast).astype(np.uint8))
    (signs, strong), (after, _) = (
        Lines.of_palm(each).code for each in (palm, compacted(Sample({"ir": palm})).palms["ir"])
    )
    assert np.unpackbits((signs ^ after) & strong).sum() < 0.005 * np.unpackbits(strong).sum()


@pytest.mark.parametrize("method", handid.METHODS)
def test_every_method_knows_a_hand_from_its_compact_samples(method):
    gallery = gallery_of([1, 2], lambda *hand: compacted(whole(*hand)), method=method)
    assert [gallery.identify(whole(seed, 1)).key for seed in (1, 2, 3)] == ["hand 1", "hand 2", None]


def test_parts_that_a_sample_lacks_stay_absent():
    assert compacted(cut(1, bands=("visible",))).bands == {"visible"} and compacted(cut(1)).outline is None
    outline = replace(whole(1).outline, thumb=np.full((2, 2), np.nan, np.float32))
    assert np.isnan(compacted(replace(whole(1), outline=outline)).outline.thumb).all()


def test_a_shape_alone_stays_exact():
    np.testing.assert_equal(vars(compacted(Sample({}, whole(1).outline)).outline), vars(whole(1).outline))


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"pictures": {"ir_image": jpeg(size=(4000, 4000))[:60_000]}}, "wrong size"),
        ({"pictures": {"ir_image": jpeg("RGB")}}, "wrong size or kind"),
        ({"pictures": {"ir_image": jpeg() + bytes(2**16)}}, "wrong size"),
        ({"pictures": {"ir_image": jpeg(kind="PNG")}}, "not a JPEG"),
        ({"pictures": {"third": jpeg()}}, "length <= 2"),
        ({"masks": {"ir_valid": zlib.compress(bytes(192 * MAX_BYTES // 16))}}, "too large"),
        ({"paths": {"contour": zlib.compress(bytes(8 * MAX_BYTES))}}, "too large"),
        ({"numbers": {"tips": ["U999999999", [1]]}}, "Invalid enum"),
        ({"numbers": {"tips": ["float32", [0.5] * MAX_BYTES]}}, "too large"),
    ],
)
def test_bytes_that_ask_for_too_much_are_refused_before_they_are_unpacked(parts, cause):
    with pytest.raises(ValueError, match=f"not a sample.*{cause}"):
        Sample.from_bytes(forged(**parts))


@given(st.integers(0, 13_500), st.integers(0, 8), st.binary(max_size=8))
def test_altered_bytes_give_crops_of_the_right_size_or_one_kind_of_error(at, dropped, added):
    data = forged()
    with suppress(ValueError):
        palms = Sample.from_bytes(data[:at] + added + data[at + dropped :]).palms
        assert all(palm.image.shape == (192, 192) for palm in palms.values())
