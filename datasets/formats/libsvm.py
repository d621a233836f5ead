"""LIBSVM's sparse text: a label, then `index:value` for each cell that is not zero."""

import io
import re

import pandas as pd

from plc.datasets.formats.heading import Expected
from plc.datasets.formats.limits import check_cells
from plc.datasets.formats.raw import RawTable

_ROW = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?([ \t]+(\d+|qid):[-+.\w]+)*\s*(#.*)?")
_HEAD_CHARACTERS = 100_000


def is_libsvm(text: str) -> bool:
    lines = re.findall(r"(?m)^[^#\n].*", text[:_HEAD_CHARACTERS])
    if len(text) > _HEAD_CHARACTERS and lines:
        lines[-1] = lines[-1].rpartition(" ")[0] or "0"  # it may end in the middle of a cell
    return any(":" in line for line in lines) and all(map(_ROW.fullmatch, map(str.strip, lines)))


def read_libsvm(text: str, expected: Expected | None) -> RawTable:
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    check_cells(X.shape[0] * X.shape[1])
    frame = pd.DataFrame(X.toarray()).add_prefix("column_")
    if 0 not in X.indices:  # most files count from 1
        frame = frame.drop(columns="column_0")
    if expected is not None:  # a second file need not mention the first one's last columns
        unmentioned = [name for name in expected.headings if re.fullmatch(r"column_\d+", name)]
        frame = frame.reindex(columns=frame.columns.union(unmentioned, sort=False), fill_value=0.0)
    return RawTable(frame.assign(label=y), target="label")
