"""The vector instructions that the searches spend their time in, callable from numba kernels.

They are written as LLVM vectors because numba leaves loops this short scalar. Bits are counted by the byte,
which is what NEON's CNT does, and the bytes are added up only once, at the end. Arrays must be C-contiguous;
offsets count elements and are not checked.

A ternary code is WORDS sign words, then their strength words. A bit without strength counts as zero.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
WORDS = 8

_CHUNK = 8  # lanes worked on together; more would not fit the registers
_WORDS = ir.VectorType(ir.IntType(64), _CHUNK)
_BYTES = ir.VectorType(ir.IntType(8), 8 * _CHUNK)
_SHORTS = ir.VectorType(ir.IntType(16), LANES)
_BIAS = 16 * WORDS  # keeps each byte's running total from going below zero


@intrinsic
def agreement(
    _context: Any, table: Any, at: Any, stride: Any, code: Any, first: Any, out: Any, to: Any
) -> Any:
    """Dot products of the ternary code at `code[first:]` with LANES others.

    Word `w` of the others starts at `table[0, at + w * stride]`, with its strengths in `table[1]`.
    `out[to:to + LANES]` (int16) gets the bits that agree less the bits that differ.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, code, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 3, 5)
        )
        at, stride, first, to = (arguments[i] for i in (1, 2, 4, 6))
        chunks = []
        for lane in range(0, LANES, _CHUNK):
            counted, differing = _BYTES(_BIAS), _BYTES(None)
            for w in range(WORDS):
                signs = builder.add(at, builder.mul(stride, stride.type(w)))
                strengths = builder.add(signs, builder.extract_value(table.shape, 1))
                both = builder.and_(
                    _repeated(builder, code, first, WORDS + w), _words(builder, table, strengths, lane)
                )
                unlike = builder.xor(_words(builder, table, signs, lane), _repeated(builder, code, first, w))
                counted = builder.add(counted, _bits_by_byte(builder, both))
                differing = builder.add(differing, _bits_by_byte(builder, builder.and_(both, unlike)))
            chunks.append(builder.sub(counted, builder.add(differing, differing)))
        totals = builder.sub(_bytes_added(builder, chunks), _SHORTS(8 * _BIAS))
        builder.store(totals, _pointer(builder, out, to, 0, _SHORTS), align=2)

    return types.void(table, types.intp, types.intp, code, types.intp, out, types.intp), build


@intrinsic
def add_best_agreement(_context: Any, signs: Any, at: Any, codes: Any, strong: Any, out: Any, to: Any) -> Any:
    """Adds to `out[to:to + LANES]` (int16) LANES codes' best dot products with any of `codes`, or 0.

    Word `w` of the former starts at `signs[at + w * LANES]`, and all their bits are strong. `codes` are
    ternary, one to a row, and `strong` (int16) counts each row's strong bits.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        signs, codes, strong, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 3, 4)
        )
        at, to = arguments[1], arguments[5]
        held = [
            [_words(builder, signs, at, w * LANES + lane) for w in range(WORDS)]
            for lane in range(0, LANES, _CHUNK)
        ]
        best = cgutils.alloca_once_value(builder, _SHORTS(None))
        with cgutils.for_range(builder, strong.nitems) as loop:
            first, chunks = builder.mul(loop.index, at.type(2 * WORDS)), []
            for words in held:
                differing = _BYTES(None)
                for w, word in enumerate(words):
                    unlike = builder.xor(word, _repeated(builder, codes, first, w))
                    differ = builder.and_(unlike, _repeated(builder, codes, first, WORDS + w))
                    differing = builder.add(differing, _bits_by_byte(builder, differ))
                chunks.append(differing)
            lost = builder.shl(_bytes_added(builder, chunks), _SHORTS(1))
            product, so_far = (
                builder.sub(_repeated(builder, strong, loop.index, 0, _SHORTS), lost),
                builder.load(best),
            )
            builder.store(builder.select(builder.icmp_signed(">", product, so_far), product, so_far), best)
        totals = _pointer(builder, out, to, 0, _SHORTS)
        builder.store(builder.add(builder.load(totals, align=2), builder.load(best)), totals, align=2)

    return types.void(signs, types.intp, codes, strong, out, types.intp), build


@intrinsic
def bit_count(_context: Any, word: Any) -> Any:
    """The set bits of a uint64."""
    return types.int64(types.uint64), lambda _context, builder, _signature, words: builder.ctpop(words[0])


def _pointer(builder: Any, array: Any, at: Any, further: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [builder.add(at, at.type(further))]), kind.as_pointer())


def _words(builder: Any, array: Any, at: Any, further: int) -> Any:
    return builder.load(_pointer(builder, array, at, further, _WORDS), align=8)


def _repeated(builder: Any, array: Any, at: Any, further: int, kind: Any = _WORDS) -> Any:
    value = builder.load(_pointer(builder, array, at, further, kind.element))
    single = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), kind.count)(None))


def _bits_by_byte(builder: Any, words: Any) -> Any:
    name = f"llvm.ctpop.v{_BYTES.count}i8"
    popcount = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_BYTES, [_BYTES]), name)
    return builder.call(popcount, [builder.bitcast(words, _BYTES)])


def _bytes_added(builder: Any, chunks: list[Any]) -> Any:
    """The sum of each lane's eight bytes, over the two chunks."""
    even = _WORDS(0x00FF00FF00FF00FF)
    halves = ir.VectorType(ir.IntType(32), LANES)
    pairs = []
    for chunk in chunks:
        words = builder.bitcast(chunk, _WORDS)
        sums = builder.add(builder.and_(words, even), builder.and_(builder.lshr(words, _WORDS(8)), even))
        pairs.append(builder.bitcast(sums, halves))
    sums = builder.add(
        *(builder.shuffle_vector(*pairs, halves(list(range(n, 2 * LANES, 2)))) for n in (0, 1))
    )
    return builder.trunc(builder.add(sums, builder.lshr(sums, halves(16))), _SHORTS)
