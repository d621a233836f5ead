"""Runs resume, never go stale, and survive whatever an estimator does."""

import contextlib
import os
import platform
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from pandas.testing import assert_frame_equal

from plc.experiments.execution import runner
from plc.experiments.execution.batches import run_batch


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def fits():
    """The process id of each fit so far."""
    return list(map(int, Path("fits").read_text().split())) if Path("fits").exists() else []


def is_gone(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def stored():
    with contextlib.closing(sqlite3.connect("results/store.sqlite")) as store:
        return store.execute("SELECT count(*) FROM cells").fetchone()[0]


def test_stored_cells_are_reused_unchanged(project):
    assert project.run(one=",log:fits") == 0
    first = project.scores()
    assert project.run(one=",log:fits") == 0
    assert len(fits()) == 6
    assert len(project.reports) == 1, "an unchanged report was drawn again"

    Path("csvs").rename("moved")
    project.run(
        "data=moved", "report.metric=auc", "protocol.repeats=4", new="", renamed=",log:fits"
    )
    assert len(fits()) == 8
    again = project.scores().query("method == 'renamed' and repeat < 3").assign(method="one")
    assert_frame_equal(again.reset_index(drop=True), first)
    assert not Path("results/compare/one.md").exists(), "the earlier report's file is stale"


def test_the_slowest_cells_go_first_once_each_pace_is_known(project):
    Path("faulty").touch()
    note = 'print(TENTHS, file=open("fits", "a"), flush=True); time.sleep(TENTHS / 10)'
    quick, slow = (f",fault:'{note.replace('TENTHS', n)}'" for n in "01")
    project.run("data=csvs/a.csv", quick=quick, slow=slow)
    assert fits() == [0, 1, 1, 1, 0, 0]


def test_edits_rerun_just_the_affected_cells(project):
    project.run("methods=[majority]", mine="")
    assert project.scores().query("method == 'mine'")["accuracy"].mean() > 0.7

    pd.read_csv("csvs/a.csv").iloc[1:].to_csv("csvs/a.csv", index=False)
    project.run("methods=[majority]", mine="")
    assert "6 to fit" in project.said
    assert project.scores().groupby("dataset")["n_train"].max().tolist() == [47, 48]

    Path("helper.py").write_text("SIGN = -1\n")
    project.run("methods=[majority]", mine="")
    assert "6 to fit" in project.said
    assert project.scores().query("method == 'mine'")["accuracy"].mean() < 0.3


def test_failures_are_recorded_shown_and_retried(project):
    faults = {
        "raises": "1/0",
        "quits": "raise SystemExit",
        "dies": "os._exit(3)",
        "hangs": "sum(range(10**15))",  # native code that never lets go of the interpreter
    }
    methods = {name: f",fault:'{fault}'" for name, fault in faults.items()} | {"works": ""}
    arguments = "data=csvs/a.csv", "protocol.repeats=1", "timeout=1", "n_jobs=2"
    Path("faulty").touch()
    assert project.run(*arguments, **methods) == 1
    assert project.scores()["status"].tolist() == ["failed", "failed", "failed", "timeout", "ok"]
    assert Path("results/compare/report.md").exists()
    for line in "raises failed on a: ZeroDivisionError", "died: status 3", "not finished after 1 s":
        assert line in project.said

    Path("faulty").unlink()
    assert project.run(*arguments, **methods) == 0
    assert "4 to fit" in project.said


def test_code_edited_during_a_run_is_not_mixed_in(project):
    Path("faulty").touch()
    edit = 'print("A = 1", file=open("mine.py", "a"), flush=True); os.remove("faulty"); os._exit(1)'
    assert project.run("data=csvs/a.csv", mine=f",fault:'{edit}'") == 1
    assert "another version of mine" in project.said


def test_a_crash_in_a_batch_costs_only_its_cell(project):
    Path("faulty").touch()
    fault = "if self.random_state % 16 == 1: os._exit(1)"
    assert project.run("data=csvs/a.csv", "protocol.repeats=16", mine=f",fault:'{fault}'") == 1
    assert project.scores()["status"].value_counts().to_dict() == {"ok": 15, "failed": 1}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_an_ended_run_leaves_no_orphan_and_resumes_exactly(project, ending):
    Path("faulty").touch()
    stall = 'time.sleep(600 * (len(open("fits").readlines()) > 2))'
    method = f",log:fits,fault:'{stall}'"
    command = [sys.executable, "-m", "plc", *project.arguments(mine=method)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            wait_for(lambda: len(fits()) == 3 and stored() == 2)
            children = [child.pid for child in psutil.Process(process.pid).children()]
            (os.kill if ending == signal.SIGKILL else os.killpg)(process.pid, ending)
            _, said = process.communicate(timeout=20)
        finally:
            process.kill()
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    assert b"Traceback" not in said
    wait_for(lambda: all(map(is_gone, children)))

    Path("faulty").unlink()
    assert project.run(mine=method) == 0
    assert "4 to fit" in project.said
    project.run("store=null", "output=whole", mine=method)
    assert_frame_equal(project.predictions(), project.predictions("whole"))


def test_two_runs_share_a_store(project):
    code = (
        "from plc.experiments import cli, pipeline as p; p.write = lambda *_: ''; exit(cli.main())"
    )
    arguments = project.arguments("protocol.repeats=100", "output=other", mine="", two=",log:fits")
    with subprocess.Popen([sys.executable, "-c", code, *arguments]) as other:
        wait_for(Path("results/store.sqlite").exists)
        assert project.run("protocol.repeats=100", mine="") == 0
    assert (other.returncode, stored()) == (0, 400)


def test_one_job_two_jobs_and_a_cluster_that_loses_a_worker_agree(project):
    distributed = pytest.importorskip("distributed")
    method = ",log:fits,fault:'time.sleep(0.05)'"
    for jobs in 1, 2:
        project.run(
            "protocol.repeats=12", "store=null", f"n_jobs={jobs}", f"output={jobs}", mine=method
        )
    assert_frame_equal(project.predictions("1"), project.predictions("2"))

    Path("fits").unlink()
    Path("faulty").touch()
    killed = []

    def kill_a_worker():
        wait_for(lambda: len(fits()) > 3)
        killed.append(psutil.Process(fits()[-1]).parent())
        killed[0].kill()

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        (killer := threading.Thread(target=kill_a_worker)).start()
        address = f"parallel.address={cluster.scheduler_address}"
        assert project.run("protocol.repeats=12", "parallel=dask", address, mine=method) == 0
        killer.join()
        assert killed
        wait_for(lambda: all(map(is_gone, fits())))
    assert_frame_equal(project.predictions(), project.predictions("1"))


def test_a_local_cluster_whose_workers_keep_dying_is_reported(project):
    dask = pytest.importorskip("dask")
    Path("faulty").touch()
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}):
        fault = ",fault:'os.kill(os.getppid(), signal.SIGKILL)'"
        assert (
            project.run("data=csvs/a.csv", "protocol.repeats=1", "parallel=dask", mine=fault) == 2
        )
    assert "the cluster lost" in project.said


def test_compiling_happens_once_and_is_not_timed(project):
    Path("jitted.py").write_text(
        "import numba, time\n"
        "@numba.extending.overload(time.monotonic)\n"
        "def slow_to_compile():\n"
        "    import os; print(os.getpid(), file=open('fits', 'a'), flush=True)\n"
        "    start = time.process_time()\n"
        "    while time.process_time() < start + 1: pass\n"
        "    return lambda: 0.0\n"
        "@numba.njit(cache=True)\n"
        "def work(): return time.monotonic()\n"
    )
    Path("faulty").touch()
    assert project.run("n_jobs=2", "timeout=0.9", mine=",fault:'import jitted; jitted.work()'") == 0
    assert len(set(fits())) == 1
    assert project.scores()["fit_seconds"].max() < 0.5


CHILDREN = {
    "forks": "pid = os.fork(); pid or time.sleep(600)",
    "starts": 'import subprocess; pid = subprocess.Popen(["sleep", "600"]).pid',
    "detaches": (
        'import subprocess; pid = subprocess.Popen(["sleep", "600"], start_new_session=True).pid'
    ),
}


def test_a_time_out_ends_the_cell_and_its_children(project):
    Path("faulty").touch()
    wait = 'print(pid, file=open("fits", "a"), flush=True); time.sleep(600)'
    methods = {name: f",fault:'{start}; {wait}'" for name, start in CHILDREN.items()}
    arguments = "data=csvs/a.csv", "protocol.repeats=1", "timeout=1", "n_jobs=3"
    assert project.run(*arguments, **methods) == 1
    assert set(project.scores()["status"]) == {"timeout"}
    assert len(fits()) == 3
    wait_for(lambda: all(map(is_gone, fits())))


def test_times_count_children_but_not_imports_and_name_their_machine(project):
    Path("faulty").touch()
    Path("busy.py").write_text(
        "import time\nstart = time.process_time()\nwhile time.process_time() < start + 0.3: pass\n"
    )
    methods = {
        "imports": ",fault:'import busy'",
        "child": ",fault:'import subprocess, sys; subprocess.run([sys.executable, \"busy.py\"])'",
    }
    assert project.run("data=csvs/a.csv", "protocol.repeats=1", **methods) == 0
    scores = project.scores().set_index("method")
    assert scores["fit_seconds"]["imports"] < 0.15 < scores["fit_seconds"]["child"]
    assert scores["machine"].str.startswith(platform.node()).all()


def test_stored_times_keep_the_name_of_the_machine_that_took_them(project, monkeypatch):
    def elsewhere(pool, datasets, batch):
        done = run_batch(pool, datasets, batch)
        for outcome in done.outcomes:
            outcome.machine = "node7: Abacus, 9 cores"
        return done

    with monkeypatch.context() as patch:
        patch.setattr(runner, "run_batch", elsewhere)
        project.run(mine="")
    project.run("output=later", mine="")
    assert project.reports[-1][0].provenance["hardware"] == "Abacus, 9 cores"


def test_what_classifiers_print_goes_to_a_log(project):
    Path("faulty").touch()
    chatter = 'import ctypes; print("in Python"); ctypes.CDLL(None).puts(b"in C")'
    methods = {"loud": f",fault:'{chatter}'", "dies": ",fault:'print(\"last words\"); os.abort()'"}
    assert project.run("data=csvs/a.csv", "protocol.repeats=2", **methods) == 1
    log = Path("results/compare/classifiers.log").read_text()
    assert (log.count("in Python"), log.count("in C"), log.count("last words")) == (2, 2, 2)
    assert "==== loud on a ====" in log
    assert "in Python" not in project.said + project.printed
    assert "died: SIGABRT" in project.said
