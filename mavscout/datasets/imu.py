"""A recording's IMU samples as `Frame.imu` has them: at the camera's centre, along the body's axes."""

import numpy as np

from mavscout.core.pose import T_BODY_CAMERA, Pose


def at_camera(rows: np.ndarray, T_imu_camera: Pose) -> np.ndarray:
    """From rows of time, angular rate and specific force in the IMU's own frame, in any order.

    Away from the IMU, turning adds a tangential and a centripetal acceleration.
    """
    rows = rows[np.isfinite(rows).all(1)]
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    times, rates, forces = rows[:, 0], rows[:, 1:4], rows[:, 4:]
    arm = T_imu_camera.position
    if len(rows) > 1:
        forces = forces + np.cross(np.gradient(rates, times, axis=0), arm) + np.cross(rates, np.cross(rates, arm))
    axes = (T_imu_camera @ T_BODY_CAMERA.inverse()).rotation
    return np.column_stack([times, rates @ axes, forces @ axes])
