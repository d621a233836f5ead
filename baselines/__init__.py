"""The classifiers that PLC is compared with, as scikit-learn estimators."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plc.baselines._evidential_knn import EvidentialKNNClassifier
    from plc.baselines._gaussian_process import EPClassifier
    from plc.baselines._kernel_discriminant import KernelDiscriminantClassifier, ParzenClassifier
    from plc.baselines._normal_discriminant import (
        GaussianMixtureClassifier,
        LinearDiscriminantClassifier,
        QuadraticDiscriminantClassifier,
    )
    from plc.baselines._tuned_knn import TunedKNNClassifier
    from plc.baselines._tuned_svm import TunedSVMClassifier

__all__ = [
    "EPClassifier",
    "EvidentialKNNClassifier",
    "GaussianMixtureClassifier",
    "KernelDiscriminantClassifier",
    "LinearDiscriminantClassifier",
    "ParzenClassifier",
    "QuadraticDiscriminantClassifier",
    "TunedKNNClassifier",
    "TunedSVMClassifier",
]

_MODULES = {
    "EPClassifier": "_gaussian_process",
    "EvidentialKNNClassifier": "_evidential_knn",
    "GaussianMixtureClassifier": "_normal_discriminant",
    "KernelDiscriminantClassifier": "_kernel_discriminant",
    "LinearDiscriminantClassifier": "_normal_discriminant",
    "ParzenClassifier": "_kernel_discriminant",
    "QuadraticDiscriminantClassifier": "_normal_discriminant",
    "TunedKNNClassifier": "_tuned_knn",
    "TunedSVMClassifier": "_tuned_svm",
}


def __getattr__(name: str) -> Any:
    # Each loads alone, so that one classifier's stored results do not rest on another's code.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
