import os
import signal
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
