"""The innermost loop of the Euclidean search, in vector instructions.

numba does not keep a tile of sums in registers by itself, and BLAS would write every distance to
memory, although nearly all are thrown away at once.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_AVX512 = "+avx512f" in binding.get_host_cpu_features().flatten()
#: Queries and training rows in a tile: as many as the vector registers hold.
HEIGHT, WIDTH = (8, 32) if _AVX512 else (6, 16)


@intrinsic
def screen(
    typer: Any, queries: Any, active: Any, at: Any, panels: Any, p: Any, limits: Any, masks: Any
) -> Any:
    """Test HEIGHT queries against the WIDTH rows of one panel, in float32.

    For each r below HEIGHT, with q = active[at + r], bit c of masks[r] is cleared only if
    `panels[p, -1, c] + queries[q] @ panels[p, :-1, c] > limits[q]`. Returns whether any bit is set.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        queries, active, panels, limits, masks = (
            context.make_array(signature.args[i])(context, builder, args[i])
            for i in (0, 1, 3, 5, 6)
        )
        at, p, integer = args[2], args[4], args[2].type
        vector = ir.VectorType(ir.FloatType(), WIDTH)
        d = builder.extract_value(queries.shape, 1)
        start = builder.mul(p, builder.add(d, integer(1)))

        def item(pointer: Any, index: Any) -> Any:
            return builder.load(builder.gep(pointer, [index]))

        def column(j: Any) -> Any:
            first = builder.gep(panels.data, [builder.mul(builder.add(start, j), integer(WIDTH))])
            return builder.load(builder.bitcast(first, vector.as_pointer()), align=4)

        def spread(value: Any) -> Any:
            lane = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
            return builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), WIDTH)(None))

        chosen = [item(active.data, builder.add(at, integer(r))) for r in range(HEIGHT)]
        rows = [builder.gep(queries.data, [builder.mul(q, d)]) for q in chosen]
        sums = [cgutils.alloca_once_value(builder, column(d)) for _ in chosen]
        with cgutils.for_range(builder, d) as loop:
            values = column(loop.index)
            for row, total in zip(rows, sums, strict=True):
                term = builder.fmul(spread(item(row, loop.index)), values, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        found = integer(0)
        for r, (q, total) in enumerate(zip(chosen, sums, strict=True)):
            near = builder.fcmp_unordered("<=", builder.load(total), spread(item(limits.data, q)))
            mask = builder.zext(builder.bitcast(near, ir.IntType(WIDTH)), integer)
            builder.store(mask, builder.gep(masks.data, [integer(r)]))
            found = builder.or_(found, mask)
        return builder.icmp_unsigned("!=", found, integer(0))

    return types.boolean(queries, active, types.int64, panels, types.int64, limits, masks), generate


@intrinsic
def lowest_bit(typer: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate
