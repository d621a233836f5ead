import numpy as np
import pandas as pd


def to_frame(dataset):
    """A dataset's features under their names, with text columns as categories."""
    frame = pd.DataFrame(dataset.X, columns=dataset.columns)
    for position, levels in dataset.levels.items():
        codes = np.nan_to_num(dataset.X[:, position], nan=-1).astype(int)
        frame[dataset.columns[position]] = pd.Categorical.from_codes(codes, levels)
    return frame
