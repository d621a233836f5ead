"""The innermost loops of the search, written in vector instructions.

numba does not keep a tile of sums in registers by itself, and BLAS would write every distance to
memory, only for nearly all to be thrown away. LLVM maps these vectors onto any processor's.
Each intrinsic's first argument is numba's own, and callers leave it out.
"""

import math
from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils, config


def _has_avx512() -> bool:
    """Of the processor that numba compiles for, which NUMBA_CPU_FEATURES can narrow."""
    features = config.CPU_FEATURES  # type: ignore[attr-defined]
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    return "+avx512f" in features


#: Queries and training rows in a tile: as many as the vector registers hold.
HEIGHT, WIDTH = (8, 32) if _has_avx512() else (6, 16)
#: Training rows that one query meets at once: eight registers, to hide the sums' latency.
STRIP = 4 * WIDTH
#: The bits of a mask.
MASK = 64
#: A box has a multiple of this many columns.
BOX_STEP = 4

_INDEX = ir.IntType(64)
_LANE = ir.IntType(32)
intrinsic: Any = extending.intrinsic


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
    manhattan: Any,
    masks: Any,
) -> Any:
    """Test HEIGHT queries against the WIDTH rows of panel p, and return whether any pair passes.

    For q = active[at + r], bit c of masks[r] is set unless the pair's lower bound exceeds
    reaches[q] and, if `mutual` is an array and not None, mutual[WIDTH * p + c] too.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = _Code(context, builder, signature, args, WIDTH)
        queries, active, at, panels, p, reaches, mutual, manhattan, masks = code.arguments
        stride = builder.extract_value(queries.shape, 1)
        n_columns = builder.sub(stride, _INDEX(1))  # the last holds the norms' terms
        panel = builder.mul(p, stride)
        chosen = [code.index(active.data, builder.add(at, _INDEX(r))) for r in range(HEIGHT)]
        rows = [builder.gep(queries.data, [builder.mul(q, stride)]) for q in chosen]
        norms = code.vector(panels.data, builder.add(panel, n_columns))
        bounds = [code.variable(builder.fadd(norms, code.spread(row, n_columns))) for row in rows]

        update = code.take_product if manhattan is None else code.add_gap
        with cgutils.for_range(builder, n_columns) as column:
            values = code.vector(panels.data, builder.add(panel, column.index))
            for row, bound in zip(rows, bounds, strict=True):
                update(bound, code.spread(row, column.index), values)

        any_bits = _INDEX(0)
        for r, (q, bound) in enumerate(zip(chosen, bounds, strict=True)):
            mask = code.not_above(builder.load(bound), code.spread(reaches.data, q))
            if mutual is not None:
                theirs = code.not_above(builder.load(bound), code.vector(mutual.data, p))
                mask = builder.or_(mask, theirs)
            builder.store(mask, builder.gep(masks.data, [_INDEX(r)]))
            any_bits = builder.or_(any_bits, mask)
        return builder.icmp_unsigned("!=", any_bits, _INDEX(0))

    index = types.int64
    arguments = queries, active, index, panels, index, reaches, mutual, manhattan, masks
    return types.boolean(*arguments), generate


@intrinsic
def fill_bounds(
    typer: Any, columns: Any, values: Any, q: Any, count: Any, strips: Any, s: Any, out: Any
) -> Any:
    """Set the s-th STRIP items of `out[q]` to the lower bounds between query q and strip s.

    The query is `values[q, :count]` in `columns[q, :count]`, and zero elsewhere. Its norm's term
    follows, at `values[q, count]`.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = _Code(context, builder, signature, args, STRIP)
        columns, values, q, count, strips, s, out = code.arguments
        n_strips = builder.extract_value(strips.shape, 0)
        stride = builder.extract_value(strips.shape, 1)
        start = builder.mul(q, stride)
        stop = builder.add(start, count)
        strip = builder.mul(s, stride)
        norms = code.vector(strips.data, builder.add(strip, builder.sub(stride, _INDEX(1))))
        bound = code.variable(builder.fadd(norms, code.spread(values.data, stop)))
        with cgutils.for_range(builder, stop, start=start) as entry:
            column = code.index(columns.data, entry.index)
            theirs = code.vector(strips.data, builder.add(strip, column))
            code.take_product(bound, code.spread(values.data, entry.index), theirs)
        place = builder.add(builder.mul(q, n_strips), s)
        builder.store(builder.load(bound), code.pointer(out.data, place), align=4)
        return context.get_dummy_value()

    index = types.int64
    return types.none(columns, values, index, index, strips, index, out), generate


@intrinsic
def fill_minima(typer: Any, values: Any, out: Any) -> Any:
    """Set `out[c]` to the least of `values[c::MASK]`, or to infinity. NaN is passed over."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = _Code(context, builder, signature, args, MASK)
        values, out = code.arguments
        minima = code.variable(code.repeat(ir.FloatType()(math.inf)))
        with cgutils.for_range(builder, builder.udiv(values.nitems, _INDEX(MASK))) as part:
            new = code.vector(values.data, part.index)
            old = builder.load(minima)
            builder.store(builder.select(builder.fcmp_ordered("<", new, old), new, old), minima)
        builder.store(builder.load(minima), code.pointer(out.data, _INDEX(0)), align=4)
        return context.get_dummy_value()

    return types.none(values, out), generate


@intrinsic
def at_most(typer: Any, values: Any, part: Any, limit: Any) -> Any:
    """A mask whose bit c is set unless values[MASK * part + c] exceeds the limit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = _Code(context, builder, signature, args, MASK)
        values, part, limit = code.arguments
        return code.not_above(code.vector(values.data, part), code.repeat(limit))

    return types.int64(values, types.int64, types.float32), generate


@intrinsic
def box_distance(
    typer: Any, queries: Any, q: Any, low: Any, high: Any, node: Any, manhattan: Any
) -> Any:
    """The squared distance from queries[q] to the box between low[node] and high[node]."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = _Code(context, builder, signature, args, BOX_STEP)
        queries, q, low, high, node, manhattan = code.arguments
        n_steps = builder.udiv(builder.extract_value(queries.shape, 1), _INDEX(BOX_STEP))
        total = code.variable(ir.VectorType(ir.DoubleType(), BOX_STEP)(None))
        with cgutils.for_range(builder, n_steps) as step:
            point = code.vector(queries.data, builder.add(builder.mul(q, n_steps), step.index))
            box = builder.add(builder.mul(node, n_steps), step.index)
            nearest = point
            for side, inside in (low, "<"), (high, ">"):
                edge = code.vector(side.data, box)
                nearest = builder.select(builder.fcmp_ordered(inside, edge, nearest), nearest, edge)
            gap = builder.fsub(point, nearest)
            term = builder.fmul(gap, gap) if manhattan is None else code.magnitude(gap)
            builder.store(builder.fadd(builder.load(total), term), total)
        a, b, c, d = (builder.extract_element(builder.load(total), _LANE(i)) for i in range(4))
        result = builder.fadd(builder.fadd(a, c), builder.fadd(b, d))
        return result if manhattan is None else builder.fmul(result, result)

    index = types.int64
    return types.float64(queries, index, low, high, index, manhattan), generate


@intrinsic
def lowest_bit(typer: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def count_bits(typer: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), generate


class _Code:
    """Writes operations on vectors of `lanes` items. All arrays are C-contiguous."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any, lanes: int) -> None:
        self.builder = builder
        self.lanes = lanes
        self.arguments: list[Any] = []
        for kind, value in zip(signature.args, args, strict=True):
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value)
            self.arguments.append(None if kind == types.none else value)

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def item(self, data: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(data, [index]))

    def index(self, data: Any, index: Any) -> Any:
        """An item of a uint32 array, widened."""
        return self.builder.zext(self.item(data, index), _INDEX)

    def pointer(self, data: Any, index: Any) -> Any:
        """`index` counts whole vectors."""
        first = self.builder.gep(data, [self.builder.mul(index, _INDEX(self.lanes))])
        kind = ir.VectorType(data.type.pointee, self.lanes)
        return self.builder.bitcast(first, kind.as_pointer())

    def vector(self, data: Any, index: Any) -> Any:
        return self.builder.load(self.pointer(data, index), align=4)

    def repeat(self, value: Any) -> Any:
        """One value in every lane."""
        empty = ir.VectorType(value.type, self.lanes)(ir.Undefined)
        lane = self.builder.insert_element(empty, value, _LANE(0))
        return self.builder.shuffle_vector(lane, lane, ir.VectorType(_LANE, self.lanes)(None))

    def spread(self, data: Any, index: Any) -> Any:
        return self.repeat(self.item(data, index))

    def magnitude(self, vector: Any) -> Any:
        bits = 64 if isinstance(vector.type.element, ir.DoubleType) else 32
        kind = ir.FunctionType(vector.type, [vector.type])
        name = f"llvm.fabs.v{self.lanes}f{bits}"
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, [vector])

    def take_product(self, total: Any, a: Any, b: Any) -> None:
        """total -= a b"""
        product = self.builder.fmul(a, b, flags=["contract"])
        difference = self.builder.fsub(self.builder.load(total), product, flags=["contract"])
        self.builder.store(difference, total)

    def add_gap(self, total: Any, a: Any, b: Any) -> None:
        """total += |a - b|"""
        gap = self.magnitude(self.builder.fsub(a, b))
        self.builder.store(self.builder.fadd(self.builder.load(total), gap), total)

    def not_above(self, values: Any, limits: Any) -> Any:
        """A bit for each lane. NaN passes, since it proves nothing."""
        bits = self.builder.fcmp_unordered("<=", values, limits)
        return self.builder.zext(self.builder.bitcast(bits, ir.IntType(self.lanes)), _INDEX)
