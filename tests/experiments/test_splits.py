"""Each protocol, against what it promises."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, ShuffleSplit, TimeSeriesSplit

from plc.datasets import Roles, from_arrays, from_frame
from plc.datasets.generators import normal_mixture
from plc.experiments.design.protocol import Protocol

quick = settings(max_examples=20, deadline=None, derandomize=True)
class_sizes = st.lists(st.integers(3, 40), min_size=2, max_size=4)


def labelled(y, groups=None):
    X = np.random.default_rng(0).normal(np.array(y)[:, None] * 2, size=(len(y), 2))
    return from_arrays(X, y, groups)


def blobs(sizes, groups=None):
    return labelled(np.repeat(np.arange(len(sizes)), sizes), groups)


def sides(protocol, dataset, seed=0):
    return [split.apply(dataset)[1:] for split in protocol.splits(dataset, seed)]


def in_source(protocol, dataset):
    return [[sorted(dataset.rows[side]) for side in pair] for pair in sides(protocol, dataset)]


def table(**columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame({**columns, "u": rng.normal(size=60), "label": np.arange(60) % 2})


@quick
@given(class_sizes, st.integers(0, 99))
def test_holdout_tests_a_fifth_of_each_class(sizes, seed):
    dataset = blobs(sizes)
    pairs = sides(Protocol(repeats=3), dataset, seed)
    for train, test in pairs:
        assert np.bincount(dataset.y[test]).tolist() == [round(size / 5) for size in sizes]
        assert sorted([*train, *test]) == list(range(sum(sizes)))
    np.testing.assert_equal(sides(Protocol(repeats=5), dataset, seed)[:3], pairs)


@quick
@given(class_sizes)
def test_kfold_tests_each_row_once_a_repeat_in_even_folds(sizes):
    dataset = blobs(sizes)
    tests = [test for _, test in sides(Protocol("kfold", repeats=2, folds=3), dataset)]
    for repeat in tests[:3], tests[3:]:
        assert sorted(np.concatenate(repeat)) == list(range(sum(sizes)))
    assert np.ptp([np.bincount(dataset.y[test]) for test in tests], axis=0).max() <= 1


def test_training_rows_come_shuffled_but_not_by_the_files_order():
    frame = table()
    first, second = (from_frame(rows, Roles()) for rows in (frame, frame[::-1]))
    [(train, _), (other, _)] = sides(Protocol(repeats=2), first)
    assert abs(np.corrcoef(train, np.arange(48))[0, 1]) < 0.5
    assert list(train[:5]) != list(other[:5])
    np.testing.assert_array_equal(first.X[train], second.X[sides(Protocol(), second)[0][0]])


@pytest.mark.parametrize("name", ["holdout", "kfold"])
def test_a_group_stays_on_one_side(name):
    dataset = blobs([30, 30], groups=np.arange(60) // 3)
    for train, test in sides(Protocol(name, repeats=4), dataset):
        assert set(dataset.groups[test]).isdisjoint(dataset.groups[train])
        assert np.bincount(dataset.y[test]).tolist() == [6, 6]


RARE = {
    "two rows": lambda: blobs([50, 2]),
    "two groups": lambda: blobs([48, 6], groups=np.arange(54) // 3),
    "a minority in two groups": lambda: labelled(
        np.isin(range(60), [0, 7]) * 1, np.arange(60) // 5
    ),
    "two classes that share a group": lambda: labelled(
        np.bincount([0, 5, 1, 1, 10, 10], minlength=60), np.arange(60) // 5
    ),
    "cut down": lambda: blobs([990, 10]).sample(50, seed=0),
}


@pytest.mark.parametrize("case", RARE)
def test_a_rare_class_is_on_both_sides(case):
    dataset = RARE[case]()
    for train, test in sides(Protocol(), dataset):
        assert set(dataset.y[train]) == set(dataset.y[test]) == set(dataset.y)


def test_the_kernel_papers_protocol():
    protocol = Protocol(repeats=9, test_fraction=0.5, stratify=False, redraw=True)
    fixed = blobs([50, 50])
    tests = [test for _, test in sides(protocol, fixed)]
    assert set(map(len, tests)) == {50}
    assert len({fixed.y[test].sum() for test in tests}) > 1

    mixture = normal_mixture(np.random.default_rng(0), [[[0]], [[1]]], [[1]], 100)
    draws = [split.apply(mixture) for split in protocol.splits(mixture, 0)]
    assert len({draw.digest for draw, *_ in draws}) == 9
    assert {tuple(np.bincount(draw.y[test])) for draw, _, test in draws} == {(50, 50)}
    cut = mixture.sample(40, seed=0)
    assert {(s.n_train, len(s.test_rows)) for s in protocol.splits(cut, 0)} == {(20, 20)}


def test_given_folds_are_tested_in_sorted_order():
    folds = np.array([10, 2, 7] * 20)
    found = in_source(Protocol("given"), from_frame(table(part=folds), Roles(fold="part")))
    assert [test for _, test in found] == [list(np.flatnonzero(folds == f)) for f in (2, 7, 10)]
    words = from_frame(table(part=["Train"] * 45 + ["test"] * 15), Roles(fold="part"))
    assert in_source(Protocol("given"), words) == [[list(range(45)), list(range(45, 60))]]


@pytest.mark.parametrize("groups", ["none", "patient"])
def test_time_goes_forward_and_keeps_groups_apart(groups):
    frame = table(visit=np.arange(60) % 6, patient=np.arange(60) // 6)
    frame["label"] = frame["patient"] % 2
    dataset = from_frame(
        frame, Roles(time="visit", groups=groups, ignore=["patient"] * (groups == "none"))
    )
    pairs = in_source(Protocol("time"), dataset)
    assert len(pairs) == 5
    for number, (train, test) in enumerate(pairs, 1):
        assert set(frame["visit"][train]) == set(range(number))
        assert set(frame["visit"][test]) == {number}
        shared = set(frame["patient"][train]) & set(frame["patient"][test])
        assert len(shared) == (10 if groups == "none" else 0)


@pytest.mark.parametrize(
    "splitter", [TimeSeriesSplit(3), GroupKFold(4), ShuffleSplit(2, random_state=5)]
)
def test_a_splitter_sees_the_rows_as_they_were_given(splitter):
    frame, groups = table(), np.arange(60) // 4
    dataset = from_arrays(frame[["u"]], frame["label"], groups)
    own_groups = groups if isinstance(splitter, GroupKFold) else None
    expected = [list(map(sorted, pair)) for pair in splitter.split(frame, None, own_groups)]
    assert in_source(Protocol("splitter", splitter=splitter), dataset) == expected


def test_a_splitter_is_seeded_and_may_not_leak():
    dataset, protocol = blobs([20, 20]), Protocol("splitter", splitter=ShuffleSplit(2))
    assert in_source(protocol, dataset) == in_source(protocol, dataset)
    with pytest.raises(ValueError, match="also trains on"):
        sides(Protocol("splitter", splitter=[([0, 1, 2], [2, 3])]), dataset)


@quick
@given(class_sizes, st.booleans())
def test_learning_curves_shrink_the_training_rows_and_nothing_else(sizes, grouped):
    sizes = [4 * size for size in sizes]
    dataset = blobs(sizes, np.arange(sum(sizes)) // 2 if grouped else None)
    protocol = Protocol(repeats=1, train_sizes=[1.0, 0.25, 0.5])
    (small, test), (half, same_test), (whole, _) = sides(protocol, dataset)
    np.testing.assert_array_equal(test, same_test)
    assert set(small) <= set(half) < set(whole)
    assert set(dataset.y[small]) == set(dataset.y)
    assert len(half) == pytest.approx(len(whole) / 2, abs=2)
    np.testing.assert_equal(sides(Protocol(repeats=1), dataset), [(whole, test)])
