"""The innermost loops of the Euclidean search, written in vector instructions.

numba does not keep a tile of sums in registers by itself, and BLAS would write every distance to
memory, only for nearly all to be thrown away. LLVM maps these vectors onto any processor's.
"""

from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils, config

_FEATURES = config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
_AVX512 = "+avx512f" in _FEATURES
#: Queries and training rows in a tile: as many as the vector registers hold.
HEIGHT, WIDTH = (8, 32) if _AVX512 else (6, 16)
#: A box has a multiple of this many columns.
BOX_STEP = 4

intrinsic: Any = extending.intrinsic  # callers leave out the first argument


@intrinsic
def screen(
    typer: Any,
    queries: Any,
    active: Any,
    at: Any,
    panels: Any,
    p: Any,
    reaches: Any,
    mutual: Any,
    masks: Any,
) -> Any:
    """Test HEIGHT queries against the WIDTH rows of panel p, and return whether any pair passes.

    For q = active[at + r], bit c of masks[r] is set unless the pair's lower bound exceeds
    reaches[q] and, if `mutual` is an array and not None, mutual[WIDTH * p + c] too.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = _Code(context, builder, signature, args, WIDTH)
        queries, active, panels, reaches, masks = map(code.array, (0, 1, 3, 5, 7))
        at, p, integer = args[2], args[4], args[2].type
        stride = builder.extract_value(queries.shape, 1)
        d, start = builder.sub(stride, integer(1)), builder.mul(p, stride)
        chosen = [
            builder.zext(code.item(active.data, builder.add(at, integer(r))), integer)
            for r in range(HEIGHT)
        ]
        rows = [builder.gep(queries.data, [builder.mul(q, stride)]) for q in chosen]
        norms = code.vector(panels.data, builder.add(start, d))
        sums = [
            cgutils.alloca_once_value(builder, builder.fadd(norms, code.spread(row, d)))
            for row in rows
        ]
        with cgutils.for_range(builder, d) as loop:
            values = code.vector(panels.data, builder.add(start, loop.index))
            for row, total in zip(rows, sums, strict=True):
                term = builder.fmul(code.spread(row, loop.index), values, flags=["contract"])
                builder.store(builder.fsub(builder.load(total), term, flags=["contract"]), total)
        theirs = [] if signature.args[6] == types.none else [code.vector(code.array(6).data, p)]
        found = integer(0)
        for r, (q, total) in enumerate(zip(chosen, sums, strict=True)):
            mask = integer(0)
            for limit in code.spread(reaches.data, q), *theirs:
                near = builder.fcmp_unordered("<=", builder.load(total), limit)
                bits = builder.bitcast(near, ir.IntType(WIDTH))
                mask = builder.or_(mask, builder.zext(bits, integer))
            builder.store(mask, builder.gep(masks.data, [integer(r)]))
            found = builder.or_(found, mask)
        return builder.icmp_unsigned("!=", found, integer(0))

    index = types.int64
    return types.boolean(queries, active, index, panels, index, reaches, mutual, masks), generate


@intrinsic
def box_distance(typer: Any, queries: Any, q: Any, low: Any, high: Any, node: Any) -> Any:
    """The squared distance from queries[q] to the box between low[node] and high[node]."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = _Code(context, builder, signature, args, BOX_STEP)
        queries, low, high = map(code.array, (0, 2, 3))
        steps = builder.udiv(builder.extract_value(queries.shape, 1), args[1].type(BOX_STEP))
        total = cgutils.alloca_once_value(builder, ir.VectorType(ir.DoubleType(), BOX_STEP)(None))
        with cgutils.for_range(builder, steps) as loop:
            query, box = (builder.add(builder.mul(args[i], steps), loop.index) for i in (1, 4))
            nearest = point = code.vector(queries.data, query)
            for side, inside in (low, "<"), (high, ">"):
                edge = code.vector(side.data, box)
                nearest = builder.select(builder.fcmp_ordered(inside, edge, nearest), nearest, edge)
            gap = builder.fsub(point, nearest)
            builder.store(builder.fadd(builder.load(total), builder.fmul(gap, gap)), total)
        a, b, c, d = (
            builder.extract_element(builder.load(total), ir.IntType(32)(i)) for i in range(4)
        )
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(queries, types.int64, low, high, types.int64), generate


@intrinsic
def lowest_bit(typer: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate


class _Code:
    """Reads from the C-contiguous arrays among an intrinsic's arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any, lanes: int) -> None:
        self.builder, self.lanes = builder, lanes
        self.array = lambda i: context.make_array(signature.args[i])(context, builder, args[i])

    def item(self, data: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(data, [index]))

    def vector(self, data: Any, index: Any) -> Any:
        """`index` counts whole vectors."""
        first = self.builder.gep(data, [self.builder.mul(index, index.type(self.lanes))])
        pointer = ir.VectorType(data.type.pointee, self.lanes).as_pointer()
        return self.builder.load(self.builder.bitcast(first, pointer), align=4)

    def spread(self, data: Any, index: Any) -> Any:
        """One item in every lane."""
        value, position = self.item(data, index), ir.IntType(32)
        empty = ir.VectorType(value.type, self.lanes)(ir.Undefined)
        lane = self.builder.insert_element(empty, value, position(0))
        return self.builder.shuffle_vector(lane, lane, ir.VectorType(position, self.lanes)(None))
