"""The default comparison as a plain script would do it: python plain_comparison.py TABLE.csv

It has no counterpart of adaptive PLC, and writes no report.
"""

import sys

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import HalvingGridSearchCV, StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC


def main(path: str) -> None:
    table = pd.read_csv(path)
    X = table.iloc[:, :-1]
    y = table.iloc[:, -1]
    gammas = [factor / X.shape[1] for factor in (0.03, 0.1, 0.3, 1, 3, 10)]
    svm = HalvingGridSearchCV(SVC(), {"C": [0.25, 1, 4, 16, 64, 256], "gamma": gammas})
    knn = HalvingGridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(3, 26, 2)})
    methods = {
        "majority": (DummyClassifier(), "passthrough"),
        "logistic": (LogisticRegression(max_iter=1000), StandardScaler()),
        "knn": (knn, MinMaxScaler()),
        "svm_tuned": (svm, StandardScaler()),
        "forest": (RandomForestClassifier(), "passthrough"),
        "boosting": (HistGradientBoostingClassifier(), "passthrough"),
    }
    splits = StratifiedShuffleSplit(20, test_size=0.2, random_state=0)
    means = {}
    for name, (classifier, scaler) in methods.items():
        numbers = make_pipeline(SimpleImputer(strategy="median"), scaler)
        prepare = make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False),
        )
        model = make_pipeline(prepare, classifier)
        means[name] = cross_val_score(model, X, y, cv=splits, n_jobs=-1).mean()
    pd.Series(means).to_json("plain.json")


if __name__ == "__main__":
    main(sys.argv[1])
