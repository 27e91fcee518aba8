"""Pose estimation: from colour, depth and an IMU in `rgbd`, and from a plain video in `mono`."""
