"""A float32 lower bound on squared distances, which rules out nearly every pair at little cost.

Half a squared distance is |q|²/2 + |x|²/2 - q·x. The norms are lowered by all that rounding could
get wrong, so a pair that fails the screen is certainly too far apart.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from plc._neighbors.keys import MAX_ROWS, NO_KEY

_AVX512 = "+avx512f" in binding.get_host_cpu_features().flatten()
#: Queries and training rows in a tile: as many as the vector registers hold.
HEIGHT, WIDTH = (8, 32) if _AVX512 else (6, 16)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def to_single(X: NDArray, rows: NDArray, center: NDArray, scale: float) -> NDArray:
    """The chosen rows, centred and scaled, with their lowered half norms in a last column."""
    d = X.shape[1]
    single = np.empty((len(rows), d + 1), np.float32)
    for i, row in enumerate(rows):
        norm = 0.0
        for j in range(d):
            single[i, j] = value = (X[row, j] - center[j]) * scale
            norm += value * value
        single[i, d] = 0.5 * norm * (1 - (d + 8) * 2.0**-22) - 1e-30 if norm < 1e36 else -np.inf
    return single


def to_panels(single: NDArray) -> NDArray:
    """Rows side by side, WIDTH at a time. The last panel is filled up with rows at infinity."""
    (whole, rest), columns = divmod(len(single), WIDTH), single.shape[1]
    panels = np.zeros((whole + (rest > 0), columns, WIDTH), np.float32)
    panels[:whole] = single[: whole * WIDTH].reshape(whole, WIDTH, columns).mT
    panels[whole:, -1] = np.inf
    panels[whole:, :, :rest] = single[whole * WIDTH :].T
    return panels


@njit(inline="always")
def reach(worst: int, scale: float) -> float:
    """The bound up to which a row might still beat the key `worst`."""
    if worst == NO_KEY:
        return np.inf
    return float(np.int64(worst + MAX_ROWS).view(np.float64)) * scale**2 * 0.500001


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

    For q = active[at + r], bit c of masks[r] is set unless the bound exceeds reaches[q] and, if
    `mutual` is an array and not None, mutual[WIDTH * p + c] too.

    This is written in vector instructions: numba does not keep a tile of sums in registers by
    itself, and BLAS would write every distance to memory, only for nearly all to be thrown away.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def array(i: int) -> Any:
            return context.make_array(signature.args[i])(context, builder, args[i])

        def item(pointer: Any, index: Any) -> Any:
            return builder.load(builder.gep(pointer, [index]))

        def lanes(pointer: Any, index: Any) -> Any:
            first = builder.gep(pointer, [builder.mul(index, integer(WIDTH))])
            return builder.load(builder.bitcast(first, vector.as_pointer()), align=4)

        def spread(value: Any) -> Any:
            lane = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
            return builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), WIDTH)(None))

        queries, active, panels, reaches, masks = map(array, (0, 1, 3, 5, 7))
        at, p, integer, vector = (
            args[2],
            args[4],
            args[2].type,
            ir.VectorType(ir.FloatType(), WIDTH),
        )
        stride = builder.extract_value(queries.shape, 1)
        d, start = builder.sub(stride, integer(1)), builder.mul(p, stride)
        chosen = [item(active.data, builder.add(at, integer(r))) for r in range(HEIGHT)]
        rows = [builder.gep(queries.data, [builder.mul(q, stride)]) for q in chosen]
        norms = lanes(panels.data, builder.add(start, d))
        sums = [
            cgutils.alloca_once_value(builder, builder.fadd(norms, spread(item(row, d))))
            for row in rows
        ]
        with cgutils.for_range(builder, d) as loop:
            values = lanes(panels.data, builder.add(start, loop.index))
            for row, total in zip(rows, sums, strict=True):
                term = builder.fmul(spread(item(row, loop.index)), values, flags=["contract"])
                builder.store(builder.fsub(builder.load(total), term, flags=["contract"]), total)
        theirs = [] if signature.args[6] == types.none else [lanes(array(6).data, p)]
        found = integer(0)
        for r, (q, total) in enumerate(zip(chosen, sums, strict=True)):
            mask = integer(0)
            for limit in spread(item(reaches.data, q)), *theirs:
                near = builder.fcmp_unordered("<=", builder.load(total), limit)
                mask = builder.or_(
                    mask, builder.zext(builder.bitcast(near, ir.IntType(WIDTH)), integer)
                )
            builder.store(mask, builder.gep(masks.data, [integer(r)]))
            found = builder.or_(found, mask)
        return builder.icmp_unsigned("!=", found, integer(0))

    index = types.int64
    return types.boolean(queries, active, index, panels, index, reaches, mutual, masks), generate


@intrinsic
def lowest_bit(typer: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate
