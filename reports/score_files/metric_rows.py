"""Tables with a `metric` and a `value` column, brought to a column per metric."""

import pandas as pd

from plc.reports.score_files import column_names, vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import (
    ERROR_OF,
    KNOWN_METRICS,
    NAMES,
    ROLES,
    SPLITS,
    TIMES,
    VALUE,
)


def spread(file: ScoreFile) -> None:
    if "metric" not in file.table or VALUE not in file.table:
        return
    table = file.table
    file.refuse(table["metric"].isna() & table[VALUE].notna(), "metric", "is empty")
    texts = table["metric"].dropna().unique()
    names = {text: _column_for(text) for text in texts}
    # The AutoML Benchmark repeats under `result` what also has a column of its own.
    new = {text: name for text, name in names.items() if name and name not in table}
    for text, name in new.items():
        file.learn(name, vocabulary.read_heading(text))
        if VALUE in file.in_percent:
            file.in_percent.add(name)
        if VALUE in file.errors_in_cells:
            file.errors_in_cells.add(name)

    metrics = table["metric"].map(new)
    columns = {}
    for name in dict.fromkeys(new.values()):
        rows = metrics.isin([name])
        columns[name] = table[VALUE].where(rows)
        if "standard_error" in table:
            columns[ERROR_OF + name] = table["standard_error"].where(rows)
    file.metrics = [
        name
        for name in dict.fromkeys(new.values())
        if name not in column_names.OURS and not column_names.is_aside(name)
    ]
    spent = ["metric", VALUE, "standard_error"] if new else ["metric", VALUE]
    rest = table.drop(columns=spent, errors="ignore")
    table = pd.concat([rest, pd.DataFrame(columns, table.index)], axis=1)

    # A second row for the same metric stays a second row, to be told apart or refused later.
    key = [table[name] for name in file.present(*NAMES, *SPLITS, "train_size")]
    copy = table.groupby([*key, metrics], dropna=False).cumcount()
    result = table.groupby([*key, copy], dropna=False, sort=False).ngroup()
    file.table = table.groupby(result.to_numpy()).first()


def _column_for(metric: object) -> str:
    for name in TIMES:
        if vocabulary.snake(metric) in ROLES[name].split():
            return name
    name = vocabulary.metric_name(metric)
    return name if name in (*KNOWN_METRICS, *TIMES) or name not in column_names.OURS else ""
