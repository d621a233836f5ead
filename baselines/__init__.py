"""The classifiers that PLC is compared with, as scikit-learn estimators."""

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
