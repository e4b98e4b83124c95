"""A sample's named arrays as bytes: an exact .npz archive, or a compact form of a quarter of the size.

The compact form is MAGIC and a MessagePack map. Reading either form costs little, whatever it claims to hold.
"""

import io
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Mapping
from typing import Annotated, Any, Literal, cast

import msgspec
import numpy as np

MAGIC = b"handid sample 1\n"
MAX_BYTES = 2 * 2**20  # of a sample's arrays, unpacked
CROP_BYTES = 5300  # Eight crops, their codes and four outlines then come to under 100 kB a hand.

_MAX_PICTURE_BYTES = 2**16  # bounds the number of scans that a JPEG can ask for
_STEPS_PER_PX = 16  # of a contour
# JPEG's steps by spatial frequency, in proportion. They are finest where the matchers look, under a quarter
# of a cycle a pixel. Chosen on paired-hands, paired-palms, phone-hands and closed-hands: at this size, JPEG's
# own table, JPEG 2000, AVIF and WebP all change more bits of every code.
_STEPS = 1 + (np.hypot(*np.mgrid[:8, :8]).ravel() / 3) ** 4
_SCALES = 2 ** np.arange(-4, 7, 1 / 8)

Arrays = Mapping[str, Any]
_Coded = Annotated[dict[str, bytes], msgspec.Meta(max_length=2)]


class _Compact(msgspec.Struct):
    """Arrays by how they are coded, and then by name."""

    pictures: _Coded = {}  # grey JPEG
    masks: _Coded = {}  # deflated rows of bits
    paths: _Coded = {}  # deflated int32 moves from point to point, a byte plane at a time
    numbers: dict[str, tuple[Literal["float32", "float64", "int32", "int64"], list[Any]]] = {}  # exact


def is_compact(data: bytes) -> bool:
    return data.startswith(MAGIC)


def write_exact(arrays: Arrays) -> bytes:
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    return archive.getvalue()


def write_compact(arrays: Arrays) -> bytes:
    compact = _Compact()
    for name, value in arrays.items():
        array = np.asarray(value)
        if name.endswith("_image"):
            compact.pictures[name] = _as_jpeg(array)
        elif name.endswith("_valid"):
            compact.masks[name] = zlib.compress(array.tobytes(), 9)
        elif name == "contour":
            moves = np.diff(np.rint(array * _STEPS_PER_PX), axis=0, prepend=0).astype("<i4", order="C")
            compact.paths[name] = zlib.compress(moves.view(np.uint8).T.tobytes(), 9)
        else:
            compact.numbers[name] = cast(Any, array.dtype.name), array.tolist()
    return MAGIC + msgspec.msgpack.encode(compact)


def read(data: bytes, side: int) -> Arrays:
    """Either form's arrays. `side` is that of a crop."""
    if len(data) > MAX_BYTES:
        raise ValueError("it is too large")
    return _read_compact(data, side) if is_compact(data) else _read_exact(data)


def _read_exact(data: bytes) -> Arrays:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError("it is too large")
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)


def _read_compact(data: bytes, side: int) -> Arrays:
    compact = msgspec.msgpack.decode(data[len(MAGIC) :], type=_Compact)
    arrays = {name: np.array(values, kind) for name, (kind, values) in compact.numbers.items()}
    for name, picture in compact.pictures.items():
        arrays[name] = _from_jpeg(picture, side)
    for name, mask in compact.masks.items():
        arrays[name] = _inflated(mask).reshape(side, -1)
    for name, path in compact.paths.items():
        moves = _inflated(path).reshape(8, -1).T.copy().view("<i4")
        arrays[name] = (np.cumsum(moves, axis=0, dtype=np.int64) / _STEPS_PER_PX).astype(np.float32)
    return arrays


def _as_jpeg(image: np.ndarray) -> bytes:
    """At the finest steps that fit in CROP_BYTES, so that a faint palm keeps as much as a bold one."""
    from PIL import Image

    def coded(scale: float) -> bytes:
        file, steps = io.BytesIO(), np.clip(np.rint(scale * _STEPS), 1, 255).astype(int).tolist()
        Image.fromarray(image).save(file, "JPEG", qtables=[steps], optimize=True)
        return file.getvalue()

    return coded(_SCALES[bisect_left(_SCALES[:-1], True, key=lambda scale: len(coded(scale)) <= CROP_BYTES)])


def _from_jpeg(data: bytes, side: int) -> np.ndarray:
    from PIL.JpegImagePlugin import JpegImageFile

    picture = JpegImageFile(io.BytesIO(data))  # reads only the header
    if len(data) > _MAX_PICTURE_BYTES or picture.size != (side, side) or picture.mode != "L":
        raise ValueError("a crop has the wrong size or kind")
    return np.array(picture)


def _inflated(data: bytes) -> np.ndarray:
    stream = zlib.decompressobj()
    content = stream.decompress(data, MAX_BYTES)
    if not stream.eof:
        raise ValueError("an array is too large, or cut short")
    return np.frombuffer(content, np.uint8)
