import socket
import time
from tempfile import TemporaryDirectory

import psutil
import pytest

from mavscout.core.errors import InputError
from mavscout.sweep.runner import run_sweep
from mavscout.sweep.spec import read_sweep
from tests.sweep.flat import ROOT, read_rows, start_command, wait_for

AGENT = """
from mavscout.agents.frontier import FrontierAgent

class Mine(FrontierAgent):
    ignores_query = True

    def __init__(self, briefing):
        print(__file__)
        super().__init__(briefing)
"""


@pytest.fixture
def ray(monkeypatch):
    """Ray reads these as it is imported. The first keeps it on loopback."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return pytest.importorskip("ray")


@pytest.fixture
def cluster(ray, monkeypatch):
    from ray.cluster_utils import Cluster

    # Even with usage reporting off, the head's API server asks cloud metadata addresses where it runs.
    monkeypatch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
    assert ray.util.get_node_ip_address() == "127.0.0.1"
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_dashboard": False}
    with TemporaryDirectory() as folder:  # a short path, for its sockets
        monkeypatch.setenv("RAY_TMPDIR", folder)
        cluster = Cluster(enable_token_auth=False)
        try:
            cluster.add_node(no_monitor=True, **node)
            cluster.add_node(**node)
            yield cluster
        finally:
            cluster.shutdown()


def workers_on(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [child for child in raylet.children(recursive=True) if "sweep.worker" in " ".join(child.cmdline())]


def test_ray_gives_the_same_rows_without_the_files_and_after_losing_a_worker_and_a_node(flown, cluster, tmp_path):
    file, local = flown
    (code := tmp_path / "code").mkdir()
    (code / "my_agent.py").write_text(AGENT)
    scene, (node,) = file.with_name("flat.glb"), cluster.worker_nodes
    arguments = "sweep", file, "--ray", cluster.address, "--agent", "my_agent:Mine", "--out", tmp_path / "out"
    process = start_command(*arguments, cwd=tmp_path, path=[code])
    while process.poll() is None and not (tmp_path / "out").exists():  # by then it has read the scene
        time.sleep(0.05)
    hidden = scene.rename(tmp_path / "hidden")
    try:
        while not (workers_on(cluster.head_node) and workers_on(node)):
            wait_for(process, ", seed ")
        listening = {
            connection.laddr.ip
            for child in psutil.Process().children(recursive=True)
            for connection in child.net_connections()
            if connection.status == "LISTEN"
        }
        workers_on(cluster.head_node)[0].parent().kill()
        wait_for(process, ", seed ")
        cluster.remove_node(node, allow_graceful=False)
        assert "[10/10]" in process.stderr.read()
        assert process.wait() == 0
    finally:
        process.kill()
        hidden.rename(scene)

    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    rows = read_rows(tmp_path / "out")
    assert [row for row in rows if row["agent"] != "my_agent:Mine"] == read_rows(local)
    mine, frontier = ([row["completeness"] for row in rows if row["agent"] == a] for a in ("my_agent:Mine", "frontier"))
    assert mine == frontier
    logs = [log.read_text() for log in (tmp_path / "out").glob("episodes/*Mine*/log.txt")]
    assert len(logs) == 2 and all("my_agent.py" in log and str(code) not in log for log in logs)


@pytest.mark.usefixtures("ray")
def test_an_address_with_no_cluster_is_refused_at_once(flown, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address, cause in (f"127.0.0.1:{unused.getsockname()[1]}", "refused"), ("local", "HOST:PORT"):
            with pytest.raises(InputError, match=cause):
                run_sweep(read_sweep(flown[0]), tmp_path, ray=address)
