"""A painted box seen from a known path, and recordings of it in each folder layout."""

import json

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.pose import T_BODY_CAMERA, Pose

HALF_SIZE = np.array([2.5, 2.0, 1.2])
CAMERA = Camera(64, 48, 50.0, 52.0, 31.0, 24.5)
LARGE = Camera(128, 96, 96.0, 98.0, 65.0, 46.0)
INTRINSICS = (CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy)
T_BODY_DEPTH = Pose(Rotation.from_euler("y", 0.2).as_matrix(), np.array([0.2, 0.05, 0.1])) @ T_BODY_CAMERA
EPOCH = 1_700_000_000.0


def body_pose(time):
    """Even motion, which interpolation reproduces exactly."""
    return Pose.from_yaw((0.5 * time, -0.2 * time, 0.1 * time), 0.3 + 1.5 * time)


def camera_pose(time):
    return body_pose(time) @ T_BODY_DEPTH


def paint(points):
    return 128 + 100 * np.sin(2 * points + [0, 1, 2])


def view(pose, camera=CAMERA, rays=None):
    """Colour, and depth in metres."""
    directions = (camera.rays if rays is None else rays) @ pose.rotation.T
    with np.errstate(divide="ignore"):
        depth = np.abs((np.copysign(HALF_SIZE, directions) - pose.position) / directions).min(-1)
    return paint(pose.position + directions * depth[..., None]).round().astype(np.uint8), depth.astype(np.float32)


def assert_shows_room(frames, times, slack=0.002, colour_slack=2.0, coverage=1.0):
    """Every measured point lies on a wall, and has the colour of the paint there."""
    frames = list(frames)
    np.testing.assert_allclose([frame.time for frame in frames], times, rtol=0, atol=1e-6)
    for frame in frames:
        measured, points = np.isfinite(frame.depth), frame.points()
        assert frame.depth.dtype == np.float32
        assert frame.colour.shape == (frame.camera.height, frame.camera.width, 3)
        assert measured.mean() >= coverage
        assert np.abs((np.abs(points) - HALF_SIZE).max(1)).max() < slack
        assert np.abs(frame.colour[measured] - paint(points)).mean() < colour_slack


def units(depth, scale):
    return np.rint(depth * scale).astype(np.uint16)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), image[..., ::-1] if image.ndim == 3 else image)


def save_text(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows, "%.7f", **options)


def camera_matrix(camera, size=3):
    matrix = np.eye(size)
    matrix[:2, :3] = [[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy]]
    return matrix


def write_tum(folder, count=4, camera=CAMERA):
    """Depth at 10 Hz, colour stamped 10 ms later, and poses at 50 Hz that fall between them. Returns the times."""
    times = np.arange(count) / 10
    for name, delay in (("rgb", 0.01), ("depth", 0.0)):
        lines = ["# timestamp filename"]
        for time in times:
            colour, depth = view(camera_pose(time), camera)
            stamp = f"{EPOCH + time + delay:.6f}"
            save(folder / name / f"{stamp}.png", colour if name == "rgb" else units(depth, 5000))
            lines.append(f"{stamp} {name}/{stamp}.png")
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    rows = [
        [EPOCH + t, *camera_pose(t).position, *camera_pose(t).quaternion] for t in np.arange(-0.013, count / 10, 0.02)
    ]
    save_text(folder / "groundtruth.txt", rows, header="timestamp tx ty tz qx qy qz qw")
    return EPOCH + times


def write_replica(folder):
    times = np.arange(3) / 30
    for number, time in enumerate(times):
        colour, depth = view(camera_pose(time))
        save(folder / "results" / f"frame{number:06}.jpg", colour)
        save(folder / "results" / f"depth{number:06}.png", units(depth, 6553.5))
    save_text(folder / "traj.txt", [camera_pose(time).matrix.ravel() for time in times])
    camera = {"w": 64, "h": 48, **dict(zip(("fx", "fy", "cx", "cy"), INTRINSICS, strict=True)), "scale": 6553.5}
    (folder.parent / "cam_params.json").write_text(json.dumps({"camera": camera}))
    return times


def write_scannet(folder):
    """Its numbers have no leading zeros, so their order is not that of the names."""
    numbers = np.array([0, 2, 10, 11])
    for number in numbers:
        pose = camera_pose(number / 30)
        save(folder / "color" / f"{number}.jpg", view(pose, LARGE)[0])
        save(folder / "depth" / f"{number}.png", units(view(pose)[1], 1000))
        save_text(folder / "pose" / f"{number}.txt", pose.matrix)
    save_text(folder / "intrinsic" / "intrinsic_color.txt", camera_matrix(LARGE, 4))
    save_text(folder / "intrinsic" / "intrinsic_depth.txt", camera_matrix(CAMERA, 4))
    return numbers / 30


def write_seven_scenes(folder, numbers=(0, 3)):
    for number in numbers:
        pose, stem = camera_pose(number / 30), f"frame-{number:06}"
        depth = units(view(pose, Camera(640, 480, 585, 585, 320, 240))[1], 1000)
        depth[0, :2] = 0, 65535
        save(folder / f"{stem}.color.png", view(pose, Camera(640, 480, 525, 525, 320, 240))[0])
        save(folder / f"{stem}.depth.png", depth)
        save_text(folder / f"{stem}.pose.txt", pose.matrix)
    return np.array(numbers) / 30


def write_kitti(folder):
    """Poses are of the grey camera, 6 cm to the right of the colour camera, in a world of optical axes."""
    times, T_colour_grey = np.array([0, 0.1037, 0.2074]), Pose(position=np.array([0.06, -0.001, 0.003]))
    for number, time in enumerate(times):
        colour, depth = view(camera_pose(time))
        save(folder / "image_2" / f"{number:06}.png", colour)
        save(folder / "depth" / f"{number:06}.png", units(depth, 256))
    poses = [T_BODY_CAMERA.inverse() @ camera_pose(time) @ T_colour_grey for time in times]
    save_text(folder / "poses.txt", [pose.matrix[:3].ravel() for pose in poses])
    save_text(folder / "times.txt", times)
    grey, colour = (camera_matrix(CAMERA) @ pose.matrix[:3] for pose in (Pose(), T_colour_grey))
    lines = {"P0": grey, "P1": grey, "P2": colour, "P3": grey, "Tr": np.eye(3, 4)}
    (folder / "calib.txt").write_text("".join(f"{k}: {' '.join(map(str, m.ravel()))}\n" for k, m in lines.items()))
    return times
