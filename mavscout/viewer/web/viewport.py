"""The page's 3D scene."""

from collections.abc import Iterable, Sequence
from time import monotonic

import numpy as np
from viser import SceneNodeHandle, ViserServer

from mavscout.agents import Intent
from mavscout.core.mesh import Box, Mesh
from mavscout.core.pictures import DRONE, FOUND, PATH, PLAN, frustum, quadrotor
from mavscout.query.finding import Finding
from mavscout.scenarios.scene import GAMMA
from mavscout.viewer import overlays
from mavscout.viewer.snapshot import Snapshot
from mavscout.viewer.surface.cutaway import HeightBand
from mavscout.viewer.surface.tiles import TileKey
from mavscout.viewer.web.glb import to_glb

FRONTIER = (70, 215, 235)
_VISITED = (255, 255, 255)
_OVERLAP = 0.15
"""A tile stays this long (s) under the one that replaces it, or the map would blink while the browser loads that."""
_TRAIL = 40
"""The path of so many last frames is bold."""
_MAX_LABELS = 8
"""So many of the best candidates show their utility."""
_NO_LINES = np.zeros((0, 2, 3))


class Viewport:
    """Draws the map, the flight and the findings, and sends only what has changed."""

    def __init__(self, server: ViserServer) -> None:
        self._server = server
        self._scene = server.scene
        self.tiles: dict[TileKey, SceneNodeHandle] = {}
        self._replaced: list[SceneNodeHandle] = []
        self._replaced_at = 0.0
        self._slots = dict[TileKey, int]()
        self._labels: dict[str, list] = {}
        self._drawn: dict[str, bytes] = {}
        self.bytes_sent = 0
        """Of the mesh."""
        server.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        self._scene.configure_default_lights(False, cast_shadow=False)
        self._scene.configure_environment_map(None)
        self._camera = self._scene.add_frame("/camera", show_axes=False)

    def show_tiles(self, changes: Iterable[tuple[TileKey, Mesh]]) -> None:
        self.tidy(at_once=True)
        for key, mesh in changes:
            if key in self.tiles:
                self._replaced.append(self.tiles.pop(key))
            if len(mesh.faces):
                slot = 1 - self._slots.get(key, 0)  # two names in turn, since the old tile stays for a moment
                self._slots[key] = slot
                glb = to_glb(mesh)
                name = f"/map/{key[0]} {key[1]} {slot}"
                self.tiles[key] = self._scene.add_glb(name, glb, cast_shadow=False, receive_shadow=False)
                self.bytes_sent += len(glb)
        self._replaced_at = monotonic()

    def tidy(self, at_once: bool = False) -> None:
        """Remove the tiles that have been replaced."""
        if self._replaced and (at_once or monotonic() > self._replaced_at + _OVERLAP):
            with self._server.atomic():
                while self._replaced:
                    self._replaced.pop().remove()

    def show_flight(self, snapshot: Snapshot, band: HeightBand, with_drone: bool) -> None:
        pose = snapshot.T_world_camera
        self._camera.position = pose.position
        self._camera.wxyz = np.roll(pose.quaternion, 1)
        self._lines("/camera/view", frustum(snapshot.frame.camera, 0.45 if with_drone else 0.15), DRONE, 1.5)
        self._lines("/camera/drone", quadrotor() if with_drone else _NO_LINES, DRONE, 3)
        self._lines("/path", overlays.path(snapshot.path, band), PATH, 1.5)
        self._lines("/wake", overlays.path(snapshot.path[-_TRAIL:], band), PATH, 4)
        soon, later = overlays.plan(snapshot.intent, band)
        self._lines("/plan", soon, PLAN, 4)
        self._lines("/tour", later, PLAN, 1.5)

    def show_candidates(self, intent: Intent | None, band: HeightBand) -> None:
        labels = []
        lines = _NO_LINES
        colours = _NO_LINES
        if intent is not None:
            order, arrows, shades = overlays.arrows(intent, band)
            linear = (shades / 255) ** GAMMA  # as viser takes a colour for each end of a line to be
            lines = arrows.reshape(-1, 2, 3)
            colours = linear.repeat(6, axis=0).reshape(-1, 2, 3)
            labels = [(f"{intent.utilities[n]:.3g}", intent.candidates[n] + (0, 0, 0.25)) for n in order[:_MAX_LABELS]]
        self._lines("/candidates", lines, colours, 3)
        self._label("/utilities", labels, 0.75)

    def show_frontiers(self, points: np.ndarray) -> None:
        if self._is_new("/frontiers", points):
            self._scene.add_point_cloud(
                "/frontiers", points, FRONTIER, point_size=0.03, point_shape="circle", precision="float32"
            )

    def show_findings(self, findings: Sequence[Finding], band: HeightBand) -> None:
        shown = {n: found for n, found in enumerate(findings, 1) if band.holds(found.position[None])[0]}
        boxes = [overlays.outline(found.box) for found in shown.values()]
        self._lines("/findings", np.concatenate([_NO_LINES, *boxes]), FOUND, 3)
        tops = [(f" {n} ", np.append(found.box.centre[:2], found.box.high[2] + 0.1)) for n, found in shown.items()]
        self._label("/numbers", tops, 1.3)

    def show_visited(self, box: Box | None) -> None:
        """What the operator last clicked on in a list."""
        self._lines("/visited", _NO_LINES if box is None else overlays.outline(box.grown(0.04)), _VISITED, 2)

    def _lines(self, name: str, pairs: np.ndarray, colours: np.ndarray | tuple[int, int, int], width: float) -> None:
        if self._is_new(name, pairs, np.asarray(colours)):
            if len(pairs):
                self._scene.add_line_segments(name, pairs, colours, thickness=width, thickness_units="screen")
            elif handle := self._scene.get_handle_by_name(name):
                handle.remove()

    def _label(self, name: str, labels: list[tuple[str, np.ndarray]], size: float) -> None:
        handles = self._labels.setdefault(name, [])
        while len(handles) < len(labels):
            handles.append(
                self._scene.add_label(f"{name}/{len(handles)}", "", font_screen_scale=size, anchor="bottom-center")
            )
        for index, handle in enumerate(handles):
            handle.visible = index < len(labels)
            if handle.visible:
                handle.text, handle.position = labels[index]

    def _is_new(self, name: str, *arrays: np.ndarray) -> bool:
        before = self._drawn.get(name)
        self._drawn[name] = b"".join(array.tobytes() for array in arrays)
        return before != self._drawn[name]
