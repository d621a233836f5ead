"""Edge weights: the combination of a row's neighbours that best stands in for the row.

With similarities G among the neighbours and g between them and the row, the weights w minimise
w'(G + RIDGE I)w - 2 w'g and sum to one. Neighbours that crowd together share their weight, and one
hidden behind another gets little or less than none, so the graph can follow a slope.
"""

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled
from plc._core.threads import map_blocks

RIDGE = 0.07  # keeps the weights small where neighbours nearly coincide
_BLOCK_CELLS = 1 << 17  # of a block's arrays, so that they stay in the processor's cache
_MAX_EXPONENT = 60  # smaller similarities would make slow, subnormal products


def edge_weights(
    rows: NDArray, queries: NDArray, graph: NDArray, width: float, n_jobs: int | None
) -> NDArray:
    """For similarities exp(-d² / width²); `graph` lists each query's neighbours among `rows`."""

    def weigh(block: slice) -> NDArray:
        points = np.concatenate([rows[graph[block]], queries[block, None]], axis=1)
        offsets = (points - points[:, :1]) / width  # small, so that their products lose nothing
        exponents = _exponents(offsets @ offsets.mT)
        return _solve(np.exp(exponents, out=exponents), RIDGE)

    k = graph.shape[1]
    cells_per_query = k * max(k, rows.shape[1])
    return np.vstack(map_blocks(weigh, len(graph), _BLOCK_CELLS // cells_per_query, n_jobs))


@compiled
def _exponents(products: NDArray) -> NDArray:
    """-d² between neighbours, then -d² to the query, then zeros. The last axis is the query."""
    n = len(products)
    k = products.shape[1] - 1
    exponents = np.zeros((k + 2, k, n))
    for m in range(n):
        for i in range(k + 1):
            for j in range(i):
                squared = products[m, i, i] + products[m, j, j] - 2 * products[m, i, j]
                exponents[i, j, m] = -min(max(squared, 0), _MAX_EXPONENT)
    return exponents


@compiled(error_model="numpy", fastmath={"contract"})
def _solve(A: NDArray, ridge: float) -> NDArray:
    """One small Cholesky factorisation per query, with the queries side by side in the vectors."""
    _, k, n = A.shape
    # G + ridge I = L L'. The last two rows hold g and 1, and become a = L⁻¹g and b = L⁻¹1.
    for i in range(k + 2):
        for j in range(min(i + 1, k)):
            row = A[i, j]
            for c in range(j):
                left = A[i, c]
                right = A[j, c]
                for m in range(n):
                    row[m] -= left[m] * right[m]
            pivot = A[j, j]
            for m in range(n):
                row[m] = np.sqrt(row[m] + ridge) if i == j else row[m] / pivot[m]
    weights = np.empty((n, k))
    for m in range(n):
        # The multiplier that makes the weights sum to one is μ = (1 - a'b) / b'b.
        missing = 1.0
        norm = 0.0
        for i in range(k):
            missing -= A[k, i, m] * A[k + 1, i, m]
            norm += A[k + 1, i, m] ** 2
        # Solve L'w = a + μ b.
        for i in range(k - 1, -1, -1):
            total = A[k, i, m] + missing / norm * A[k + 1, i, m]
            for c in range(i + 1, k):
                total -= A[c, i, m] * weights[m, c]
            weights[m, i] = total / A[i, i, m]
    return weights
