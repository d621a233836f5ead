"""Any frame as a harmless CSV."""

import re

import pandas as pd

# What a spreadsheet would run. Leading apostrophes count too, so that quoting can be undone.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with an apostrophe before any text or heading that a spreadsheet would run."""

    def quote(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, frame.iloc[:, position].map(quote))
    return safe.rename(columns=quote)
