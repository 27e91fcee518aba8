"""Poses from images, depth and IMU."""
