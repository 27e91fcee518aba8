"""`--poses slam` beside Open3D's frame-to-frame RGB-D odometry, on real recordings.

    OMP_NUM_THREADS=1 python benchmarks/slam_recordings.py [SEQUENCE ...]

Both get the same decoded frames in one process. Times are CPU time, and ours includes loops and the last optimisation.
"""

import sys
from functools import partial
from time import process_time

import cv2
import numpy as np
import open3d
from common import DATA, print_table

from mavscout.core.pose import Pose
from mavscout.datasets import open_sequence
from mavscout.evaluation.trajectories import align_positions, pose_errors
from mavscout.slam.config import SlamConfig


def ours(frames):
    slam = SlamConfig().open()
    for frame in frames:
        slam.track(frame)
    slam.finish()
    return slam.trajectory()


def peer(frames, method):
    """Its tensor pipeline, with its default criteria. The legacy one takes five times as long."""
    geometry, odometry, camera = open3d.t.geometry, open3d.t.pipelines.odometry, frames[0].camera
    lens = open3d.core.Tensor([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    track, pose, last = {}, Pose(), None
    for frame in frames:
        depth = (1000 * np.nan_to_num(frame.depth, posinf=0)).round().astype(np.uint16)
        image = geometry.RGBDImage(
            geometry.Image(open3d.core.Tensor(frame.colour)), geometry.Image(open3d.core.Tensor(depth))
        )
        if last is not None:
            found = odometry.rgbd_odometry_multi_scale(
                image, last, lens, depth_max=camera.far, method=getattr(odometry.Method, method)
            )
            pose = pose @ Pose.from_matrix(found.transformation.numpy())
        track[frame.time], last = pose, image
    return track


def rows(path):
    recording = open_sequence(path)
    frames, truth = list(recording.unposed), recording.poses
    peers = {f"Open3D {open3d.__version__}, {term}": partial(peer, method=term) for term in ("Hybrid", "PointToPlane")}
    for name, estimate in ({"mavscout": ours} | peers).items():
        estimate(frames[:30])  # compile
        started = process_time()
        track = estimate(frames)
        spent, errors, moved = process_time() - started, pose_errors(track, truth), align_positions(track, truth)
        turned = np.sqrt(np.mean([moved.move(pose).separation(truth[time])[1] ** 2 for time, pose in track.items()]))
        figures = 100 * errors["ate"], *np.degrees([errors["rotation_error"], turned]), 100 * errors["rpe"]
        yield recording.name, name, len(frames) - len(track), *np.round([*figures, 1000 * spent / len(frames)], 1)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    paths = sys.argv[1:] or [DATA / "sequences" / name for name in ("rgbd_dataset_freiburg1_rpy", "7scenes_kitchen")]
    heading = "recording", "method", "lost", "ATE (cm)", "rotation (°)", "in ATE's alignment", "RPE (cm)", "ms a frame"
    print_table(heading, (row for path in paths for row in rows(path)))
