"""What comes of a cell."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plc.experiments.cell.basis import Basis


@dataclass
class Outcome:
    """A cell's predictions and times, or why there are none."""

    labels: np.ndarray | None = None
    probabilities: np.ndarray | None = None  # these two have a column per class of the dataset
    decisions: np.ndarray | None = None
    fit_seconds: float = np.nan
    predict_seconds: float = np.nan
    diagnostics: dict[str, Any] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)  # the tuned parameters
    warning: str = ""  # the first
    status: str = "ok"
    error: str = ""
    machine: str = ""
    basis: Basis | None = None
