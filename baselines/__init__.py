"""The classifiers that PLC is compared with, as scikit-learn estimators."""

from typing import TYPE_CHECKING

from plc._lazy import lazy_names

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

# Each loads alone, so that one classifier's stored results do not rest on another's code.
__getattr__, __dir__ = lazy_names(__name__, _MODULES)
