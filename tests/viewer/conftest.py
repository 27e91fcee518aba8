import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.viewer.live import Live
from mavscout.viewer.web.pacing import Playback
from mavscout.viewer.web.page import Page
from mavscout.viewer.web.server import Server
from tests.scenarios.buildings import box, shell, write
from tests.views import SMALL


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    """A short flight in a room with a bed ahead and a sofa behind, with true labels."""
    things = {"bed": box((2.6, 1.6, 0), (3.8, 3.2, 0.5)), "sofa": box((0.1, 0.1, 0), (1.5, 0.8, 0.7))}
    scene = write(tmp_path_factory.mktemp("room") / "room.glb", wall=shell((4, 4, 2.4)), **things)
    scene.with_suffix(".json").write_text(json.dumps({"start": {"position": [0.8, 2.5, 1.2], "yaw": 0}}))
    small = {"robot": SMALL, "perception": {"mode": "oracle"}, "evaluation": {"scene_samples": 1000}}
    return small | {"scene": str(scene), "query": "sofa", "duration": 14}


@pytest.fixture(scope="session")
def unwatched(settings, tmp_path_factory):
    return runs.run(RunConfig.parse(settings), tmp_path_factory.mktemp("unwatched")).folder


@pytest.fixture
def server():
    with closing(Server(port=0)) as server:
        yield server


@pytest.fixture
def page(server):
    return Page(server, "room", Playback(paused=True))


@pytest.fixture
def interrupt():
    return Event()


@pytest.fixture
def flight(page, settings, interrupt, tmp_path):
    """The future of a run that is shown in the page, and waits at its start."""
    with ThreadPoolExecutor(1) as thread:
        yield thread.submit(
            runs.run, RunConfig.parse(settings), tmp_path / "run", watch=Live(page, interrupt), interrupt=interrupt
        )
        interrupt.set()
