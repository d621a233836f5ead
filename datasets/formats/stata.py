"""Stata's .dta files. A column with value labels holds categories."""

import io

import pandas as pd

from plc.datasets.formats.frames import read_frame
from plc.datasets.formats.limits import check_cells
from plc.datasets.formats.raw import RawTable


def read_stata(data: bytes) -> RawTable:
    frame = pd.read_stata(io.BytesIO(data))  # it is never compressed, so its size bounds it
    check_cells(frame.size)
    return read_frame(frame)
