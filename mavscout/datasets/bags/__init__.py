"""ROS 1, ROS 2 and MCAP bags, read without ROS."""

from mavscout.datasets.bags.reader import matches, read

__all__ = ["matches", "read"]
