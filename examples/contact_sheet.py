"""Save what the robot's camera sees in each room of a scene: `python examples/contact_sheet.py home:7 out.jpg`."""

import argparse

import numpy as np
from PIL import Image, ImageDraw

from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.core.robot import CameraConfig
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.render import Renderer, View
from mavscout.scenarios.scene import Room, Scene

CAMERA = CameraConfig().model
COLUMNS = 4


def best_view(scene: Scene, renderer: Renderer, room: Room) -> View:
    """Of views towards the room's centre from free spots 1.2 m up, the one that shows its furniture best."""
    spots = np.random.default_rng(0).uniform(room.box.low, room.box.high, (100, 3))
    spots[:, 2] = room.floor + 1.2
    spots = spots[np.argsort(-np.minimum(scene.proximity.distance(spots), 0.35), kind="stable")[:40]]

    centres = np.array([instance.box.centre for instance in scene.instances])
    detail = np.bincount(scene.face_instances) * room.contains(centres)

    def look_from(spot: np.ndarray) -> View:
        x, y, _ = room.box.centre - spot
        return renderer.render(CAMERA, Pose.from_yaw(spot, np.arctan2(y, x)) @ T_BODY_CAMERA)

    def interest(view: View) -> float:
        pixels = np.bincount(scene.face_instances[view.faces[view.faces >= 0]], minlength=len(detail))
        return np.sqrt(pixels) @ detail

    return max(map(look_from, spots), key=interest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", help="a generated scene, or a file with rooms")
    parser.add_argument("out", help="the picture to write")
    arguments = parser.parse_args()
    scene = load_scene(arguments.scene)
    if not scene.rooms:
        parser.error(f"{scene.name} has no labelled rooms")
    renderer = Renderer(scene)
    sheet = Image.new("RGB", (COLUMNS * CAMERA.width, -(-len(scene.rooms) // COLUMNS) * CAMERA.height), "white")
    for index, room in enumerate(scene.rooms):
        tile = Image.fromarray(best_view(scene, renderer, room).colour)
        ImageDraw.Draw(tile).text((6, 4), room.label, "white", font_size=14, stroke_width=2, stroke_fill="black")
        sheet.paste(tile, (index % COLUMNS * CAMERA.width, index // COLUMNS * CAMERA.height))
    sheet.save(arguments.out, quality=88)


if __name__ == "__main__":
    main()
