"""Start-up, with the kernels compiled and the model on disk."""

import subprocess
import sys
from tempfile import TemporaryDirectory
from time import perf_counter

from common import seconds

COMMAND = [sys.executable, "-m", "mavscout"]


def until_flying():
    with TemporaryDirectory() as folder:
        started, arguments = perf_counter(), ["run", "--query", "bed", "--duration", "1", "--out", folder]
        with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            assert any(b"flown" in line for line in run.stderr)
            flying = perf_counter() - started
            run.communicate()
    return flying


def measure():
    yield "`--help`", seconds(lambda: subprocess.run([*COMMAND, "--help"], capture_output=True, check=True)), None, 0
    yield "the default run, to its first frame", min(until_flying() for _ in range(2)), None, 0
