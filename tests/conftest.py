import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

# A shell starts background jobs with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of scenes and recordings made by others."""
    folder = Path(os.environ.get("MAVSCOUT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no test data at {folder}; set MAVSCOUT_TEST_DATA")
    return folder


@pytest.fixture
def tab():
    """In Chromium. An error in its scripts fails the test."""
    pytest.importorskip("playwright", reason="the `dev` extra is not installed")
    from tests.viewer.tabs import CHROMIUM, browser_tab

    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    errors = []
    with browser_tab(800, 500) as tab:
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
    assert not errors


@pytest.fixture
def full_disk():
    """A context in which no file can grow past so many bytes."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
