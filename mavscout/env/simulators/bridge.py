"""A simulator in a process and a Python of its own, which ends when this one does.

Gazebo's bindings clash with a pip environment's C++ runtime. habitat-sim needs an older NumPy, exits the process when
it fails, and allows one simulator in a process.
"""

import io
import json
import os
import re
import shutil
import subprocess
import weakref
from collections.abc import Mapping
from multiprocessing import Pipe
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from mavscout.core.archive import read_archive
from mavscout.env.simulator import SimulatorError

TIMEOUT = 600.0
"""The longest wait for an answer (s). Loading a scan on a software renderer takes minutes."""
CLIP = 0.01, 100.0
"""The depths that an OpenGL camera draws (m): wider than any robot's range, which the environment applies."""


class Bridge:
    """Remote calls to an object in a child process: JSON arguments in, named arrays out."""

    def __init__(self, title: str, python: Path, script: str, variables: Mapping[str, str]) -> None:
        """Runs `bridges/<script>.py`. It works in `folder`, which is removed with it."""
        self.folder = Path(mkdtemp(prefix="mavscout-"))
        self._title = title
        self._log = self.folder / "log"
        self._connection, theirs = Pipe()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GZ_"))}
        with self._log.open("wb") as log, theirs:
            self.process = subprocess.Popen(
                [python, "-u", Path(__file__).with_name("bridges") / f"{script}.py", str(theirs.fileno()), self.folder],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                cwd=self.folder,
                env={**inherited, **variables},
                start_new_session=True,  # Ctrl-C is for the parent, which still needs this frame to end tidily
            )
        self.close = weakref.finalize(self, _end, self.process, self.folder, os.getpid())

    def call(self, method: str, **arguments: Any) -> dict[str, np.ndarray]:
        if not self.close.alive:
            raise SimulatorError(f"{self._title} is closed")
        try:
            self._connection.send_bytes(json.dumps([method, arguments]).encode())
            if not self._connection.poll(TIMEOUT):
                raise SimulatorError(f"{self._title} gave no answer in {TIMEOUT:.0f} s")
            return read_archive(io.BytesIO(self._connection.recv_bytes()))
        except BaseException as error:  # on Ctrl-C too, or the next call would read this one's answer
            cause = self._last_error()
            self.close()
            if isinstance(error, EOFError | ConnectionError):
                raise SimulatorError(f"{self._title} stopped: {cause}") from None
            raise

    def _last_error(self) -> str:
        lines = re.sub(r"\x1b\[[0-9;]*m", "", self._log.read_text("utf-8", "replace")).strip().splitlines()
        errors = [line for line in lines if "error" in line.lower()]
        return (errors or lines)[-1].strip()[:300] if lines else "it gave no reason"


def _end(process: subprocess.Popen, folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        with process:
            process.kill()
        shutil.rmtree(folder, ignore_errors=True)
