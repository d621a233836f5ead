"""Our own scores.csv, and several files in one report."""

import io

import numpy as np
import pandas as pd
import pytest

from plc.reports import ReportSettings, build_report, read_scores, spreadsheet_safe

IDS = ["study_seed", "data_id", "split_id", "machine", "chosen"]


def run(methods, seed=0, repeats=4, rows=100, tested=20, dataset="iris", sizes=None, ids=True):
    """The scores.csv of a run, in which a split follows from the data, protocol and seed."""
    records = []
    for method in methods:
        for repeat in range(repeats):
            for size in sizes or [1.0]:
                draw = [seed, repeat, rows, tested, round(100 * size)]
                errors = np.random.default_rng([*draw, *method.encode()]).integers(tested // 2)
                records.append(
                    {
                        "dataset": dataset,
                        "method": method,
                        "repeat": repeat,
                        "n_train": round(size * (rows - tested)),
                        "n_test": tested,
                        "n_errors": errors,
                        "accuracy": 1 - errors / tested,
                        "fit_seconds": 0.01 * len(methods),
                        "auc": np.nan,
                        "status": "ok",
                        "error": None,
                        "chosen": '{"C": 1}',
                        "train_size": size,
                        "study_seed": seed,
                        "data_id": f"00{rows}e1",
                        "split_id": "0" + "".join(map(str, draw)),
                        "machine": "laptop",
                    }
                )
    frame = pd.DataFrame(records)
    return frame.drop(columns=([] if sizes else ["train_size"]) + ([] if ids else IDS))


def saved(frame):
    text = spreadsheet_safe(frame).to_csv(index=False)
    return pd.read_csv(io.StringIO(text), dtype=str, na_filter=False)


def read(*frames, **settings):
    tables = dict(zip(["mine.csv", "theirs.csv", "third.csv"], map(saved, frames), strict=False))
    return read_scores(tables, ReportSettings(**settings))


def as_two_files(one, other):
    return read(one, other)


def as_one_file(one, other):
    return read(pd.concat([one, other]))


either_way = pytest.mark.parametrize("join", [as_two_files, as_one_file])


@pytest.mark.parametrize("ids", [False, True])
def test_our_own_file_opens_whole(ids):
    names = ["Average", "test", "=1+1", "007"]
    frame = pd.concat([run(["mean", "rank", "NA"], dataset=name, ids=ids) for name in names])
    frame = frame.reset_index(drop=True).assign(converged=True, objective=-0.3)
    frame.loc[5, ["accuracy", "status", "error"]] = np.nan, "failed", "-1 is no class"
    results, settings = read(frame)
    pd.testing.assert_frame_equal(
        results.scores, frame.fillna({"error": np.nan}), check_dtype=False, check_exact=True
    )
    assert (list(results.notes), settings) == ([], ReportSettings())


def test_a_metric_of_the_users_own_is_not_taken_for_ours():
    frame = run(["a", "b"]).assign(f1=0.5, f1_score=0.25)
    results, settings = read(frame, metric="f1_score", direction="higher")
    assert set(results.scores[settings.metric.name]) == {0.25}


@either_way
def test_runs_share_the_splits_that_both_have(join):
    results, settings = join(run(["majority", "a"], repeats=3), run(["majority", "b"], repeats=12))
    assert results.scores.groupby("method").size().to_dict() == {"a": 3, "b": 12, "majority": 12}
    assert (results.scores.groupby("repeat")["split_id"].nunique() == 1).all()
    assert "Kept once 3 results given twice, of majority." in results.notes
    expected = build_report(*read(run(["majority", "a", "b"], repeats=3))).tables["t_tests"]
    assert build_report(results, settings).tables["t_tests"].equals(expected)


def test_the_id_pairs_a_split_whatever_its_number_and_its_datasets_name():
    theirs = run(["b"], dataset="flowers").assign(repeat=[3, 2, 1, 0], machine="server")
    results, _ = read(run(["a"]), theirs)
    assert set(results.scores["dataset"]) == {"iris"}
    assert list(results.scores["repeat"]) == [0, 1, 2, 3] * 2
    assert "flowers in theirs.csv is the same data as iris." in results.notes
    assert "different machines" in results.notes[-1]


def test_given_splits_pair_under_any_seed_even_if_one_comes_twice():
    mine = run(["a"], repeats=2).assign(split_id="given")
    theirs = run(["b"], repeats=2, seed=1).assign(split_id="given")
    assert list(read(mine, theirs)[0].scores["repeat"]) == [0, 1, 0, 1]


def test_a_learning_curve_keeps_its_sizes_and_one_repeat_across_them():
    scores = read(run(["a"], sizes=[0.5, 1.0], repeats=2), run(["b"], repeats=2))[0].scores
    found = scores[["repeat", "train_size"]].values.tolist()
    assert found == [[0, 0.5], [0, 1], [1, 0.5], [1, 1], [0, 1], [1, 1]]


@either_way
@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (run(["majority", "b"], seed=1), "a.* and b.* were run with the seeds 0 and 1"),
        (run(["b"], rows=50, tested=10), r"100 and 50 rows \(another max_rows"),
        (run(["majority", "a"], seed=1, rows=50), "the seeds 0 and 1 and 100 and 50 rows"),
        (run(["b"]).assign(data_id="other", split_id=list("wxyz")), "different data"),
        (run(["majority", "a"], tested=50), "different protocols, with an n_test of 20 and 50"),
        (run(["majority", "a"], seed=1, tested=50), "different protocols"),
        (run(["b"]).assign(split_id=list("wxyz")), "different protocols"),
    ],
)
def test_runs_on_other_splits_are_refused_with_the_difference(join, theirs, message):
    with pytest.raises(ValueError, match=f"share no split of iris: .*{message}"):
        join(run(["majority", "a"]), theirs)


@either_way
def test_the_same_methods_under_two_seeds_have_more_splits(join):
    results, _ = join(run(["a", "b"]), run(["a", "b"], seed=1))
    assert results.scores.groupby("repeat")["split_id"].nunique().tolist() == [1] * 8
    assert "pooled" in results.notes[0]


def test_a_method_that_scores_differently_on_the_same_split_is_two_methods():
    theirs = run(["a"]).assign(accuracy=0.5)
    assert set(read(run(["a"]), theirs)[0].scores["method"]) == {"a (mine)", "a (theirs)"}
    with pytest.raises(ValueError, match="two rows for dataset iris, method a"):
        as_one_file(run(["a"]), theirs)


def test_a_fit_that_failed_in_one_file_is_taken_from_the_other():
    failed = run(["a"]).assign(accuracy=np.nan, status="failed")
    assert set(read(pd.concat([failed, run(["b"])]), run(["a"]))[0].scores["status"]) == {"ok"}


@pytest.mark.parametrize("ids", [False, True])
def test_a_file_without_ids_is_paired_by_number_and_says_so(ids):
    results, _ = read(run(["majority", "a"], ids=ids), run(["majority", "b"], ids=False))
    assert list(results.scores["repeat"]) == [0, 1, 2, 3] * 3
    assert "taken to be the same" in results.notes[0]


@either_way
@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (run(["b"], rows=50, ids=False), "100 and 50 rows"),
        (run(["b"], tested=50, ids=False), "different protocols"),
        (run(["a", "b"], rows=50, ids=False), "max_rows"),
        (run(["a", "b"], seed=1, ids=False), "seed"),
    ],
)
def test_without_ids_splits_that_cannot_be_the_same_are_refused(join, theirs, message):
    with pytest.raises(ValueError, match=message):
        join(run(["a"], ids=False), theirs)


def folds(method, numbers):
    return pd.DataFrame({"dataset": "iris", "method": method, "fold": numbers, "accuracy": 0.9})


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (folds("b", range(1, 6)), "folds of iris run from 0 to 4 in mine and 1 to 5 in theirs"),
        (folds("b", range(10)), "0 to 9 in theirs"),
        (folds("b", range(5)).assign(dataset="wine"), "shares no dataset and no method"),
        (folds("b", range(5)).rename(columns={"accuracy": "auc"}), "share no metric"),
        (folds("b", range(5)).assign(accuracy="high"), "^theirs.csv: The accuracy for"),
    ],
)
def test_files_that_do_not_fit_together_are_refused(theirs, message):
    with pytest.raises(ValueError, match=message):
        read(folds("a", range(5)), theirs)


def test_a_papers_means_are_compared_with_our_means_and_nothing_is_paired():
    mine = run(["a"])
    results, settings = read(mine, pd.DataFrame({"Error (%)": ["Iris"], "b": [5], "c": [10]}))
    assert list(results.scores["accuracy"]) == pytest.approx([mine["accuracy"].mean(), 0.95, 0.9])
    assert "only their means" in " ".join(results.notes)
    assert "t_tests" not in build_report(results, settings).tables


def test_a_file_may_be_one_dataset_or_one_method():
    def names(*frames):
        scores = read(*frames)[0].scores
        return scores[["dataset", "method"]].drop_duplicates().values.tolist()

    a = folds("a", range(2)).drop(columns="dataset")
    assert names(a, a) == [["mine", "a"], ["theirs", "a"]]
    assert names(a, a.assign(method="b")) == [["mine", "a"], ["mine", "b"]]
    resamples = pd.DataFrame({"Resamples:": ["iris"], "0": [0.9], "1": [0.8]})
    assert names(resamples, resamples) == [["iris", "mine"], ["iris", "theirs"]]


def test_a_methods_options_tell_it_apart_across_files():
    files = [folds("IBk", range(2)).assign(Key_Scheme_options=f"-K {k} -W 0") for k in (1, 5)]
    assert set(read(*files)[0].scores["method"]) == {"IBk (-K 1)", "IBk (-K 5)"}


def test_a_file_without_a_curve_joins_the_end_of_one_that_counts_rows():
    curve = run(["a"], sizes=[0.5, 1.0])
    scores = read(curve.assign(train_size=curve["n_train"]), run(["b"]))[0].scores
    assert set(scores.loc[scores["method"] == "b", "train_size"]) == {80}
