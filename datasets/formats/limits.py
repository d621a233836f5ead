"""The largest table that is read. Each format checks before it expands anything."""

MAX_BYTES = 2 * 10**9  # of a file, and of what it expands to
MAX_CELLS = 250 * 10**6  # 2 GB as floats. The largest table of OpenML-CC18 has 184 million.


def check_bytes(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"its size, once expanded, is above the limit of {MAX_BYTES / 1e9:g} GB; "
            "save a sample of its rows"
        )


def check_cells(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise ValueError(
            f"it has at least {n_cells:,} cells, above the limit of {MAX_CELLS:,}; "
            "save a sample of its rows, or fewer columns"
        )
