"""A simulator in another process: its install line, its sockets, and that it never outlives us."""

import ipaddress
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from mavscout.env.explore import ExploreEnv
from mavscout.env.simulator import SimulatorError
from mavscout.env.simulators import check_installed
from tests.scenarios.buildings import room

FLIGHT = """
import numpy as np
from mavscout.env.explore import ExploreEnv
from tests.scenarios.buildings import room

env = ExploreEnv(room(), sim="gazebo")
env.reset()
env.step(np.zeros(4))  # a Ctrl-C can be lost while Numba compiles
print(flush=True)
for _ in range(300):
    env.step(np.zeros(4))
"""


@pytest.fixture
def gazebo():
    try:
        check_installed("gazebo")
    except SimulatorError as error:
        pytest.skip(str(error))


def server_of(parent):
    (server,) = (child for child in parent.children() if "gazebo_server" in " ".join(child.cmdline()))
    return server, Path(server.cwd())


def test_a_missing_gazebo_gives_its_install_line(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("MAVSCOUT_GAZEBO_PREFIX", raising=False)
    with pytest.raises(SimulatorError, match=r"not installed.*micromamba create"):
        ExploreEnv(room(), sim="gazebo")
    monkeypatch.setenv("MAVSCOUT_GAZEBO_PREFIX", str(tmp_path))
    with pytest.raises(SimulatorError, match="has no Gazebo 10"):
        ExploreEnv(room(), sim="gazebo")


def test_a_python_that_fails_gives_its_last_error(monkeypatch, tmp_path):
    python = tmp_path / "python"
    monkeypatch.setenv("MAVSCOUT_HABITAT_PYTHON", str(python))
    with pytest.raises(SimulatorError, match="not a program"):
        ExploreEnv(room(), sim="habitat")
    python.write_text("#!/bin/sh\necho 'ImportError: no habitat here'\necho bye\n")
    python.chmod(0o755)
    with pytest.raises(SimulatorError, match="habitat-sim stopped: ImportError: no habitat here"):
        ExploreEnv(room(), sim="habitat")


def test_gazebo_stays_on_loopback_and_goes_at_close(gazebo):
    with ExploreEnv(room(), sim="gazebo") as env:
        env.reset()
        server, folder = server_of(psutil.Process())
        sockets = server.net_connections("tcp")
        assert sockets
        assert all(ipaddress.ip_address(socket.laddr.ip).is_loopback for socket in sockets)
    assert not server.is_running()
    assert not folder.exists()


def test_a_crash_of_gazebo_is_one_line(gazebo):
    with ExploreEnv(room(), sim="gazebo") as env:
        env.reset()
        server, folder = server_of(psutil.Process())
        server.kill()
        with pytest.raises(SimulatorError, match="Gazebo stopped"):
            env.step(np.zeros(4))
        assert not folder.exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_gazebo_goes_with_a_parent_that_never_closes_it(gazebo, ending):
    command, root = [sys.executable, "-c", FLIGHT], Path(__file__).parents[2]
    with subprocess.Popen(
        command,
        cwd=root,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job would ignore it
    ) as parent:
        try:
            assert parent.stdout.readline()
            server, folder = server_of(psutil.Process(parent.pid))
        finally:
            os.killpg(parent.pid, ending)
    assert parent.returncode == -ending
    _, alive = psutil.wait_procs([server], timeout=30)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert not folder.exists()
