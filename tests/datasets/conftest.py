import numpy as np
import pandas as pd
import pytest

from plc.datasets import Recipe, load


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or a frame, and return the file's path."""

    def write(content, name="table.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, lineterminator="\n")
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    def read(content, name="table.csv", **roles):
        return load(Recipe(path=str(write(content, name)), **roles))

    return read


@pytest.fixture
def noise():
    """A table of 120 rows that are ordered by class, and whose features say nothing about it."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "a": rng.normal(size=120).round(3),
            "b": rng.normal(5, 1, 120).round(2),
            "k": rng.integers(1, 5, 120),
            "sick": np.repeat(["no", "yes"], 60),
        }
    )
