"""Templates in four fifths of the space, with nothing lost.

A sign counts only where it is strong, so a bit has three states, and five such fit in a byte.
"""

import numpy as np
from numba import njit

from handid.palm.bits import WORDS
from handid.palm.elastic import BLOCKS, TEMPLATE_WORDS

_PER_BYTE = 5
_PLANE_WORDS = TEMPLATE_WORDS // 2
_RUN_WORDS = -(-_PLANE_WORDS // _PER_BYTE)  # a plane is cut into five runs, one for each digit of a byte
PACKED_WORDS = 8 * _RUN_WORDS


def packed(template: np.ndarray) -> np.ndarray:
    """PACKED_WORDS uint64 from TEMPLATE_WORDS."""
    planes = np.zeros((2, _PER_BYTE * _RUN_WORDS), np.uint64)
    planes[:, :_PLANE_WORDS] = template.reshape(-1, 2, WORDS).transpose(1, 0, 2).reshape(2, -1)
    runs = planes.view(np.uint8).reshape(2, _PER_BYTE, 1, -1)
    signs, strong = np.unpackbits(runs, axis=2, bitorder="little")
    digits = (strong + (signs & strong)).reshape(_PER_BYTE, -1)
    return (3 ** np.arange(_PER_BYTE, dtype=np.uint8) @ digits).view(np.uint64)


@njit(cache=True, nogil=True)
def unpacked(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(rows, TEMPLATE_WORDS) from rows of a table of packed templates. Signs that are not strong are 0."""
    templates = np.empty((len(rows), BLOCKS * BLOCKS, 2, WORDS), np.uint64)
    planes, run = np.empty((2, _PER_BYTE * _RUN_WORDS), np.uint64), 8 * _RUN_WORDS
    for n, row in enumerate(rows):
        rest = table[row].copy().view(np.uint8)
        for digit in range(_PER_BYTE):
            signs, strong = (
                planes[0, digit * _RUN_WORDS :].view(np.uint8),
                planes[1, digit * _RUN_WORDS :].view(np.uint8),
            )
            for at in range(run):
                sign = strength = np.uint8(0)
                for bit in range(8):
                    value = rest[bit * run + at]
                    rest[bit * run + at] = third = np.uint8(np.uint16(np.uint16(value) * np.uint16(171)) >> 9)
                    state = np.uint8(value - np.uint8(3) * third)
                    sign = np.uint8(sign | (np.uint8(1 << bit) if state == 2 else np.uint8(0)))
                    strength = np.uint8(strength | (np.uint8(1 << bit) if state else np.uint8(0)))
                signs[at], strong[at] = sign, strength
        for block in range(BLOCKS * BLOCKS):
            for word in range(WORDS):
                for plane in range(2):
                    templates[n, block, plane, word] = planes[plane, block * WORDS + word]
    return templates.reshape(len(rows), TEMPLATE_WORDS)
