import pytest

from mavscout.sweep.runner import run_sweep
from mavscout.sweep.spec import read_sweep
from tests.sweep.flat import write_sweep


@pytest.fixture(scope="session")
def flown(tmp_path_factory):
    """A sweep's file and its folder: the three agents, two queries and two seeds, on one worker."""
    folder = tmp_path_factory.mktemp("flown")
    file = write_sweep(folder, agents=["random", "frontier", "findanything"], noise={"enabled": True})
    run_sweep(read_sweep(file), folder / "out", workers=1)
    return file, folder / "out"
