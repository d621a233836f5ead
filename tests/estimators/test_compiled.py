import os
import subprocess
import sys

MODULE = """
from plc._core.compiled import compiled

@compiled
def bare(x):
    return x + 1

@compiled(error_model="numpy")
def with_options(x):
    return 1.0 / x

print(bare(1), with_options(0.0))
"""


def run_module(folder):
    """As a user whose home is a file, in which not even root can make a folder."""
    home = folder / "home"
    home.touch()
    (folder / "module.py").write_text(MODULE)
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, folder / "module.py"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def test_compiles_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()
    result = run_module(tmp_path)
    assert (result.stdout, result.stderr) == ("2 inf\n", "")
    assert not list(tmp_path.rglob("*.nbi"))


def test_caches_where_it_can(tmp_path):
    assert run_module(tmp_path).stdout == "2 inf\n"
    assert len(list(tmp_path.rglob("*.nbi"))) == 2
