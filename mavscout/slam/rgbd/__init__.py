"""RGB-D-inertial SLAM: dense odometry against keyframes, loop closure, and a pose graph. See docs/slam.md."""
