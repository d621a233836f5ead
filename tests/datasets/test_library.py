"""A config's keys reach the reader."""

from dataclasses import asdict

import numpy as np
import pytest

from plc.datasets import TRAINING
from plc.experiments.config.data import Library


class Listener:
    def __init__(self):
        self.lines = []

    def say(self, text):
        self.lines.append(text)

    complain = say

    def introduce(self, name, dataset):
        self.lines.extend(dataset.notes)


def datasets(display=None, **keys):
    config = {"datasets": {}, "data": None, "data_dir": None, "seed": 0, "max_rows": None}
    config |= {"download": {}, "protocol": {"name": "holdout", "groups": None}}
    return Library(display or Listener()).datasets(config | keys)


def test_a_suite_goes_on_without_a_member_that_is_lost_or_unusable(openml):
    openml.dataset(9, target="size")
    openml.suite(99, datasets=[7, 8, 9])
    display = Listener()
    nodes = {"cc": {"suite": 99}}
    found, missing = datasets(display, datasets=nodes, download=asdict(openml.downloads))
    assert (list(found), list(missing)) == (["cc_7"], ["cc_8", "cc_9"])
    assert "going on without cc_9: OpenML 9: the label 'size' looks" in display.lines[-1]


def test_a_suite_of_tasks_gives_those_of_classification(openml):
    openml.task(1, dataset=7)
    openml.task(2, dataset=8, kind=2)
    openml.suite(457, tasks=[1, 2, 3])
    nodes = {"arena": {"suite": 457, "tasks": True}}
    found, missing = datasets(datasets=nodes, download=asdict(openml.downloads), max_rows=8)
    assert (list(found), list(missing)) == (["toy7"], ["arena_3"])
    assert found["toy7"].task_splits.shape == (8, 6)


@pytest.mark.parametrize(("name", "role"), [("given", "fold"), ("time", "time")])
def test_the_protocols_column(write, noise, name, role):
    found, _ = datasets(data=str(write(noise)), protocol={"name": name, "column": "k"})
    assert found["table"].columns == ("a", "b")
    assert set(getattr(found["table"], role)) == {0, 1, 2, 3}


def test_test_data_goes_with_one_file(write, tmp_path, noise):
    test = str(write(noise[::4], "later.csv"))
    found, _ = datasets(data=str(write(noise)), test_data=test)
    assert np.count_nonzero(found["table"].fold != TRAINING) == 30
    with pytest.raises(ValueError, match="test_data= goes with a single file"):
        datasets(data=str(tmp_path), test_data=test)


def test_a_file_of_a_folder_has_settings_of_its_own(write, tmp_path, noise):
    write(noise, "one.csv")
    write(noise.rename(columns={"a": "é"}).to_csv(index=False).encode("cp850"), "t-2.csv")
    own = {"t_2": {"encoding": "cp850", "groups": "k"}}
    found, _ = datasets(data=str(tmp_path), datasets=own, ignore=["b"])
    assert (found["one"].columns, found["one"].groups) == (("a", "k"), None)
    assert (found["t-2"].columns, found["t-2"].groups_name) == (("é",), "k")
