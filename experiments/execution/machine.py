"""The machine that a process runs on."""

import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil


@cache
def machine() -> str:
    """As in "node7: AMD EPYC, 16 cores, Linux x86_64". A report leaves out the name."""
    cores = psutil.cpu_count() or 1
    parts = [
        _processor(),
        "1 core" if cores == 1 else f"{cores} cores",
        f"{platform.system()} {platform.machine()}",
    ]
    return f"{platform.node()}: {', '.join(filter(None, parts))}"


def _processor() -> str:
    with suppress(OSError):  # on Linux, `platform` does not know it
        names = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
        return " ".join(" ".join(names[:1]).split())
    return platform.processor()
