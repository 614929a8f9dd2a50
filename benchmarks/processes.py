"""Measures work in a process of its own, with its children."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

EVERYTAB = (sys.executable, "-m", "everytab_assets")


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of the largest single process."""
    output: str


def cost_of(command: Sequence[str], environment: Mapping[str, str]) -> Cost:
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("EVERYTAB_", "DAGSTER_HOME"))
    }
    started = time.monotonic()
    with (
        tempfile.TemporaryFile("w+") as stdout,
        subprocess.Popen(command, env=inherited | dict(environment), stdout=stdout, stderr=subprocess.PIPE) as process,
    ):
        assert process.stderr
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        output = stdout.read()
    if process.returncode:
        raise RuntimeError(errors.decode(errors="replace")[-3000:])
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak_mb, output)
