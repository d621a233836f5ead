"""Redraws the two pictures in docs/adaptive/."""

from pathlib import Path

from sklearn.datasets import load_breast_cancer

from plc import AdaptivePLCClassifier, CurveDisplay, ExplanationDisplay

FOLDER = Path(__file__).parents[1] / "docs" / "adaptive"
DOTS_PER_INCH = 80


def main() -> None:
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    y = y.map({0: "malignant", 1: "benign"})
    model = AdaptivePLCClassifier().fit(X[:500], y[:500])
    displays = {
        "curve": CurveDisplay.from_estimator(model, X, "worst texture").figure_,
        "prediction": ExplanationDisplay.from_estimator(model, X, row=514).figure_,
    }
    FOLDER.mkdir(exist_ok=True)
    for name, figure in displays.items():
        figure.savefig(FOLDER / f"{name}.png", dpi=DOTS_PER_INCH)


if __name__ == "__main__":
    main()
