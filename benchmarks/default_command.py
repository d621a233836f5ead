"""What users type first, `plc-bench data=table.csv`, as a whole process with its report."""

import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
from scipy.stats import loguniform
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RandomizedSearchCV, StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from benchmarks import settings
from benchmarks.harness import command, measured, run
from benchmarks.samples import clusters
from benchmarks.timing import Row, compared, duration, timed
from plc.experiments import Method, compare

# From the folder of real tables, if it has them; else generated data of the same shape stands in.
_MIDDLING = "Bank_Customer_Churn", 10_000, 10
_LARGE = "customer_satisfaction_in_airline", 100_000, 20
_SMALL = "qsar-biodeg", 500, 20
_SAMPLING_SECONDS = 0.5


def against_a_script() -> Iterator[Row]:
    for source in _SMALL, _MIDDLING:
        with _table(*source) as (folder, name):
            ours = command(folder, "data=table.csv")
            script = str(Path(__file__).with_name("plain_comparison.py"))
            theirs, _ = timed(partial(run, folder, [sys.executable, script, "table.csv"]), 0)
            scores = pd.read_csv(Path(folder, "results/compare/scores.csv"))
            plain = pd.read_json(Path(folder, "plain.json"), typ="series")
        gaps = 100 * (scores.groupby("method")["accuracy"].mean() - plain).dropna()
        answers = f"{gaps.min():+.1f} to {gaps.max():+.1f} points"
        yield compared(name, ours, "plain script", theirs, answers)


def large() -> Iterator[Row]:
    with _table(*_LARGE) as (folder, name):
        with _peak_memory() as peak:
            seconds = command(folder, "data=table.csv")
        yield measured(name, f"{duration(seconds)}, {peak[0] / 1e9:.1f} GB in all processes")
        yield measured("The same, all stored", duration(command(folder, "data=table.csv")))
        again = command(folder, "data=table.csv", "report.alpha=0.1", "predict=table.csv")
        yield measured("All stored, with a new report and 100,000 new rows", duration(again))


def search() -> Iterator[Row]:
    """One searched method through `compare`, with its report, against scikit-learn's own tools."""
    space = loguniform(0.01, 100)
    for n_rows in 500, 10_000:
        X, y = clusters(n_rows, 20)
        method = {"searched": Method(LogisticRegression(), search={"C": space})}
        ours, result = timed(partial(compare, method, (X, y), store=None, verbose=False), 0)
        pipeline = make_pipeline(MinMaxScaler(), LogisticRegression())
        peer = RandomizedSearchCV(pipeline, {"logisticregression__C": space}, n_iter=30)
        splits = StratifiedShuffleSplit(20, test_size=0.2, random_state=0)
        theirs, scores = timed(partial(cross_val_score, peer, X, y, cv=splits, n_jobs=-1), 0)
        answers = f"accuracy {result.scores['accuracy'].mean():.1%} against {scores.mean():.1%}"
        yield compared(f"30 trials, {n_rows:,} × 20", ours, "RandomizedSearchCV", theirs, answers)


@contextmanager
def _table(name: str, n_rows: int, n_columns: int) -> Iterator[tuple[str, str]]:
    """A folder that holds table.csv, and a name for it. Compiling is over by then."""
    files = sorted(settings.tables.glob(f"{name}.csv*")) if settings.tables else []
    if files:
        table = pd.read_csv(files[0]).drop(columns="fold", errors="ignore")
        table = table.sample(n_rows, random_state=0).iloc[:, -(n_columns + 1) :]
    else:
        name = "clusters"
        X, y = clusters(n_rows, n_columns)
        table = pd.DataFrame(X).add_prefix("x").assign(label=y)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        command(folder, "data=table.csv", "max_rows=5000", "protocol.repeats=1", "store=null")
        yield folder, f"`{name}`, {n_rows:,} × {n_columns}"


@contextmanager
def _peak_memory() -> Iterator[list[int]]:
    """The most bytes that this process's descendants hold together, in a list of one."""
    peak = [0]
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_SAMPLING_SECONDS):
            with suppress(psutil.Error):
                children = psutil.Process().children(recursive=True)
                peak[0] = max(peak[0], sum(child.memory_info().rss for child in children))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        ended.set()
