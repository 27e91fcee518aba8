"""What planners share: flyable space, routes, trajectories, the gain of a view and candidate views."""
