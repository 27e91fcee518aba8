import json
import runpy

import numpy as np
import pytest

from tests.sweep.flat import ROOT, SMALL, start_command, write_flat

EXAMPLES = ROOT / "examples"


def test_the_example_agent_flies_from_its_own_folder(tmp_path):
    (config := tmp_path / "small.yaml").write_text(json.dumps(SMALL))
    arguments = "--agent", "nearest_frontier:NearestFrontier", "--duration", 25, "--config", config
    with start_command("run", write_flat(tmp_path), *arguments, "--out", tmp_path / "run", cwd=EXAMPLES) as process:
        errors = process.stderr.read()
    assert process.returncode == 0, errors
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert result["collisions"] == 0 and result["path_length"] > 3
    assert result["scene"]["completeness_observable"] > 0.5
    assert len((EXAMPLES / "nearest_frontier.py").read_text().splitlines()) < 40


def test_the_training_example_learns_for_a_few_steps(tmp_path, capsys):
    pytest.importorskip("stable_baselines3")
    main = runpy.run_path(str(EXAMPLES / "train_next_best_view.py"))["main"]
    model = main(["--scene", str(write_flat(tmp_path)), "--duration", "14", "--steps", "8", "--trials", "1"])
    assert model.num_timesteps == 8 and model.policy.optimizer.state
    returns = dict(line.split(": mean return ") for line in capsys.readouterr().out.splitlines())
    assert list(returns) == ["learned", "paper"] and float(returns["paper"]) > 0


def test_the_stack_explores_from_a_loop_of_ones_own():
    stack = runpy.run_path(str(EXAMPLES / "own_loop.py"))["main"](["--duration", "15"])
    assert stack.map.mesh().areas.sum() > 40
    assert np.ptp(stack.agent.pilot.trail.positions, axis=0).max() > 2
