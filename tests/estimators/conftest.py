import json
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def reference():
    return lambda name: json.loads((Path(__file__).parent / f"reference/{name}.json").read_text())


@pytest.fixture(scope="session")
def inputs(reference):
    """Maps a reference input's name to its training rows, their labels and its test rows."""
    parts = reference("inputs")

    def load(name):
        train, test = np.array(parts[name]["train"]), np.array(parts[name]["test"])
        return train[:, :-1], train[:, -1].astype(int), test[:, :-1]

    return load


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def blobs(rng):
    """Draws overlapping classes. Values are multiples of 2⁻¹⁰, so that offsets are exact."""

    def draw(n=60, d=2, n_classes=2):
        y = np.arange(n) % n_classes
        return np.round((rng.normal(size=(n, d)) + 2.5 * y[:, None] / d**0.5) * 1024) / 1024, y

    return draw
