"""Train a policy on mavscout/NextBestView-v0 with Stable-Baselines3, briefly, and fly it beside the paper's rule.

python examples/train_next_best_view.py [--steps 256]      (needs: pip install stable-baselines3)
"""

import argparse

import gymnasium
import numpy as np
from stable_baselines3 import PPO

import mavscout  # noqa: F401  (registers the environment)


def episode_return(env, policy, seed):
    observation, _ = env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        total, over = total + reward, terminated or truncated
    return total


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene", default="home")
    parser.add_argument("--query", default="bed")
    parser.add_argument("--duration", type=float, default=60, help="of an episode (s)")
    parser.add_argument("--steps", type=int, default=256, help="views to fly to in training")
    parser.add_argument("--trials", type=int, default=3, help="episodes to fly afterwards")
    options = parser.parse_args(arguments)

    env = gymnasium.make(
        "mavscout/NextBestView-v0",
        scene=options.scene,
        query=options.query,
        duration=options.duration,
        start="random",
        perception={"mode": "oracle"},
        robot={"camera": {"width": 80, "height": 60}},
        evaluation={"scene_samples": 4000, "target_samples": 500},
    )
    batch = min(options.steps, 64)
    model = PPO("MultiInputPolicy", env, n_steps=batch, batch_size=batch, seed=0, device="cpu").learn(options.steps)

    beta = env.unwrapped.config.planner.beta

    def paper(views):
        return np.argmax(views["gain"] / np.maximum(views["cost"], 1e-6) * np.maximum(views["similarity"], beta / 2))

    for name, policy in {"learned": lambda views: model.predict(views, deterministic=True)[0], "paper": paper}.items():
        print(f"{name}: mean return {np.mean([episode_return(env, policy, s) for s in range(options.trials)]):.2f}")
    env.close()
    return model


if __name__ == "__main__":
    main()
