"""A simulated drone that explores, maps, and goes for what you ask for in words."""

import gymnasium

__version__ = "0.1.0"

gymnasium.register("mavscout/Explore-v0", "mavscout.env.explore:ExploreEnv")
gymnasium.register("mavscout/NextBestView-v0", "mavscout.tasks.next_best_view:NextBestViewEnv")
