"""The vector instruction that both searches spend their time in."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
WORDS = 8


@intrinsic
def agreement(
    _context: Any, table: Any, at: Any, stride: Any, code: Any, first: Any, out: Any, to: Any
) -> Any:
    """Dot products of one ternary code with LANES others, callable from numba kernels.

    A ternary word is a sign word and a strength word; a bit without strength counts as zero.
    `code[first:]` holds WORDS sign words, then their strength words. Word `w` of the others starts at
    `table[0, at + w * stride]`, with its strengths in `table[1]`. `out[to:to + LANES]` (int16) gets the
    bits that agree less the bits that differ. A one-dimensional table has signs alone and takes half the
    time; the caller then adds the count of the code's own strong bits.

    It is written as LLVM vectors because numba leaves a loop this short scalar. It becomes VPOPCNTQ with
    AVX-512 and CNT with NEON. Arrays must be C-contiguous; offsets count elements and are not checked.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, code, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 3, 5)
        )
        at, stride, first, to = (arguments[i] for i in (1, 2, 4, 6))
        words = ir.VectorType(ir.IntType(64), LANES)
        shorts = ir.VectorType(ir.IntType(16), LANES)
        popcount = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(words, [words]), f"llvm.ctpop.v{LANES}i64"
        )

        def lanes(offset: Any) -> Any:
            return builder.load(
                builder.bitcast(builder.gep(table.data, [offset]), words.as_pointer()), align=8
            )

        def repeated(word: Any) -> Any:
            single = builder.insert_element(words(None), word, ir.IntType(32)(0))
            return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))

        counted = differing = words(None)
        for w in range(WORDS):
            offset = builder.add(at, builder.mul(stride, stride.type(w)))
            signs, strengths = (
                builder.load(builder.gep(code.data, [builder.add(first, first.type(n))]))
                for n in (w, WORDS + w)
            )
            both = repeated(strengths)
            if signature.args[0].ndim == 2:
                both = builder.and_(both, lanes(builder.add(offset, builder.extract_value(table.shape, 1))))
                counted = builder.add(counted, builder.call(popcount, [both]))
            differ = builder.and_(both, builder.xor(lanes(offset), repeated(signs)))
            differing = builder.add(differing, builder.call(popcount, [differ]))
        result = builder.trunc(builder.sub(counted, builder.add(differing, differing)), shorts)
        builder.store(result, builder.bitcast(builder.gep(out.data, [to]), shorts.as_pointer()), align=2)

    return types.void(table, types.intp, types.intp, code, types.intp, out, types.intp), build
