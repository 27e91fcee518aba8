"""What there is to show at one instant, of a flight or of a finished result."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np

from mavscout.agents import Intent
from mavscout.core.frame import Frame
from mavscout.core.mesh import Box
from mavscout.core.pictures import BACKGROUND, depth_picture
from mavscout.core.pose import Pose
from mavscout.episode import Episode
from mavscout.mapping.anchored import AnchoredPlaces
from mavscout.mapping.map import Map
from mavscout.query.finding import Finding
from mavscout.runs.timeline import intent_of, queries_of

_PICTURE_WIDTH = 320
_SEGMENTS_WIDTH = 160
_ALONG_WEIGHT = 0.25
"""A tour may pass the drone twice. Each metre along it counts as this far (m) off it, so the first pass wins."""
_PALETTE = np.vstack([BACKGROUND, np.random.default_rng(0).integers(30, 256, (251, 3))]).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that the page or a video draws. It refers to the live map, so it is good only until the next frame."""

    map: Map
    bounds: Box
    """All that the map may come to cover."""
    time: float
    """Since the start (s)."""
    T_world_camera: Pose
    path: np.ndarray
    """(n, 3), up to now."""
    frame: Frame
    curve: np.ndarray
    """(n, 2): times up to now, and the share of the observable surface that was mapped. A recording has none."""
    queries: tuple[str, ...]
    """What the drone is looking for."""
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    """For the queries that have been put to the map already."""
    intent: Intent | None = None
    until: float = np.inf
    """The map is a finished one, of which only what was seen by this time is to be shown."""
    found_at: Callable[[Finding], float] = lambda finding: 0.0
    """From when on (s) to show a finding of that map."""
    is_final: bool = False
    """Whether the flight is over."""

    def pictures(self) -> dict[str, np.ndarray]:
        """The camera's colour and depth, and the map's segments in its view: RGB, by their captions."""
        frame = self.frame
        camera = self.frame.camera
        size = _PICTURE_WIDTH, max(round(_PICTURE_WIDTH * camera.height / camera.width), 1)
        step = max(camera.width // _SEGMENTS_WIDTH, 1)
        ids = np.zeros(frame.depth[::step, ::step].shape, np.int32)
        ids[np.isfinite(frame.depth[::step, ::step])] = self.map.segments_at(frame.points(step))
        colour = None if frame.colour is None else cv2.resize(frame.colour, size, interpolation=cv2.INTER_AREA)
        depth = cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST)
        pictures = {"Depth": depth_picture(depth, camera.far)}
        if colour is None:
            return pictures
        tints = cv2.resize(_PALETTE[np.where(ids, ids % (len(_PALETTE) - 1) + 1, 0)], size)
        grey = cv2.cvtColor(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        segments = {"Segments": cv2.addWeighted(tints, 0.55, grey, 0.4, 0)} if self.map.encoder else {}
        return {"Colour": colour, **pictures, **segments}


class EpisodeObserver:
    """Takes snapshots of a running episode, without changing it."""

    def __init__(self) -> None:
        self._path: AnchoredPlaces | None = None
        self._asked_at: dict[str, float] = {}

    def record(self, episode: Episode) -> None:
        """To be called at each frame."""
        self._path = self._path or AnchoredPlaces(episode.stack.map)
        self._path.add(episode.stack.frame.T_world_camera.position)
        self._asked_at = dict.fromkeys(episode.stack.mission.asked, episode.stack.frame.time) | self._asked_at

    def snapshot(self, episode: Episode) -> Snapshot:
        assert self._path is not None, "record a frame first"
        rows = episode.recorder.curves
        findings = [finding for finding, _ in episode.recorder.findings]
        answered = [query for query, time in self._asked_at.items() if time <= (rows[-1]["time"] or 0)]
        return Snapshot(
            map=episode.stack.map,
            bounds=episode.stack.bounds or episode.env.scene.bounds,
            time=episode.stack.frame.time,
            T_world_camera=episode.stack.frame.T_world_camera,
            path=self._path.positions,
            frame=episode.stack.frame,
            curve=np.array([(row["time"], row["completeness_observable"] or 0) for row in rows]),
            queries=queries_of(episode.stack),
            findings={query: [found for found in findings if found.query == query] for query in answered},
            intent=remaining(intent_of(episode.stack.agent), episode.stack.frame.T_world_camera.position),
        )


def remaining(intent: Intent | None, position: np.ndarray) -> Intent | None:
    """Without the part of its path that has been flown."""
    return intent and intent._replace(path=_ahead(intent.path, position))


def _ahead(path: np.ndarray, position: np.ndarray) -> np.ndarray:
    """What is left of a planned path."""
    if len(path) < 2:
        return path
    steps = np.diff(path, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    # The nearest point of each step, as a share of that step.
    shares = np.einsum("nd,nd->n", position - path[:-1], steps) / (np.einsum("nd,nd->n", steps, steps) + 1e-12)
    shares = shares.clip(0, 1)
    distances = np.linalg.norm(path[:-1] + shares[:, None] * steps - position, axis=1)
    along = lengths.cumsum() - (1 - shares) * lengths
    current = (distances + _ALONG_WEIGHT * along).argmin()
    return np.vstack([position, path[current + 1 :]])
