"""A finished run or mapped recording, read back for the page."""

import csv
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mavscout.autonomy.mission import MissionConfig
from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.core.robot import Robot
from mavscout.core.settings import gather
from mavscout.datasets.poses import from_rows, nearest, read_trajectory
from mavscout.mapping.volumes.raycast import render_volume
from mavscout.mapping.volumes.volume import SIDE
from mavscout.query.finding import Finding
from mavscout.report.figures import ending_line
from mavscout.runs.manifest import RESULT_FILE, TIMELINE_FILE
from mavscout.runs.questions import open_map
from mavscout.runs.timeline import Timeline, as_of, read_timeline
from mavscout.viewer.replay.first_seen import FirstSeenTimes
from mavscout.viewer.snapshot import Snapshot, remaining

_DEFAULT_CAMERA = Camera.from_fov(320, 240, 1.1)
"""For a recording that was mapped without keyframes, and so has not kept its own."""
_RENDER_WIDTH = 160
_SAME_FINDING = 0.3
"""A reported finding within this distance (m) of the box of one in the final map is the same."""


class _Report(NamedTuple):
    """Of a finding in `result.json`."""

    query: str
    position: np.ndarray
    time: float


class SavedRun:
    """A result's folder. `snapshot` puts the past together from its timeline, its path and its final map."""

    def __init__(self, folder: Path, settings: Mapping[str, Any] | None = None) -> None:
        """`settings` are those that `mavscout query` takes. With any, findings are the final map's at all times."""
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder; name one that `mavscout run` or `mavscout map` wrote")
        self.folder = folder
        self.map = open_map(folder, settings)
        config = gather(folder / "config.yaml", [], {})
        try:
            robot = Robot.parse(config["robot"]) if "robot" in config else None
            self.is_flight = robot is not None
            self._timeline = Timeline(_queries(config))
        except InputError as error:
            raise InputError(f"{folder / 'config.yaml'}: {error}") from None
        if (folder / TIMELINE_FILE).exists():
            timeline = read_timeline(folder / TIMELINE_FILE)
            self._timeline = replace(timeline, findings={}) if settings else timeline
        self.ending, self._reports = _read_result(folder / RESULT_FILE, self.is_flight)
        estimate = folder / "estimate.tum"
        rows = read_trajectory(estimate if estimate.exists() else folder / "trajectory.tum")
        self._start = rows[0, 0]
        self.times = rows[:, 0] - rows[0, 0]
        self._path = rows[:, 1:4]
        self._poses = [Pose.from_matrix(matrix) for matrix in from_rows(rows[:, 1:])]
        self._curve = _read_curve(folder / "curves.csv") if self.is_flight else np.zeros((0, 2))
        # A run that began from a saved map has that one's keyframes too, whose times start over.
        stamps = np.array([keyframe.time for keyframe in self.map.keyframes])
        first_own = np.flatnonzero(np.diff(stamps, prepend=np.inf) <= 0).max(initial=0)
        self._keyframes = self.map.keyframes[first_own:]
        self._camera = self._keyframes[0].camera if self._keyframes else _DEFAULT_CAMERA
        if robot is not None:
            self._camera = robot.camera.model
        volume = self.map.volume
        surface = (volume.coords[volume.blocks.surface_rows[: len(volume)] >= 0] + 0.5) * SIDE * volume.voxel
        self._bounds = Box.around(np.vstack([surface, self._path])).grown(SIDE * volume.voxel / 2)

    @cached_property
    def first_seen(self) -> FirstSeenTimes:
        return FirstSeenTimes(self.map.volume, self._camera, self.times, self._poses)

    @property
    def mean_rotation(self) -> np.ndarray:
        """(3, 3): the mean of the camera's rotation matrices. It is not itself a rotation."""
        return np.mean([pose.rotation for pose in self._poses], axis=0)

    def snapshot(self, index: int) -> Snapshot:
        """At `times[index]`."""
        time = float(self.times[index])
        is_last = index == len(self.times) - 1
        timeline = self._timeline
        stamp = self._start + time
        return Snapshot(
            map=self.map,
            bounds=self._bounds,
            time=time,
            T_world_camera=self._poses[index],
            path=self._path[: index + 1],
            frame=self._frame(index),
            curve=self._curve[self._curve[:, 0] <= time + 1e-6],
            queries=as_of(stamp, timeline.queries, ()),
            findings={
                query: as_of(stamp, answers, [])
                for query, answers in timeline.findings.items()
                if query in as_of(stamp, timeline.queries, ()) or as_of(stamp, answers, None) is not None
            },
            intent=None if is_last else remaining(as_of(stamp, timeline.plans, None), self._path[index]),
            until=np.inf if is_last else time,
            found_at=self._found_at,
            is_final=is_last,
        )

    def _found_at(self, finding: Finding) -> float:
        """When the drone reported it, or failing that, when its place was first seen."""
        times = [
            time
            for query, position, time in self._reports
            if query == finding.query and finding.box.distance(position) <= _SAME_FINDING
        ]
        return min(times) if times else float(self.first_seen(finding.position[None])[0])

    def _frame(self, index: int) -> Frame:
        """Frames are not saved. This is the nearest keyframe's picture, with the depth that the map has from there."""
        time = self.times[index]
        pose = self._poses[index]
        colour = None
        if self._keyframes:
            keyframe = self._keyframes[nearest(np.array([kept.time for kept in self._keyframes]), self._start + time)]
            pose = self.map.T_world_keyframe(keyframe)
            colour = keyframe.image
        camera = self._camera.strided(max(self._camera.width // _RENDER_WIDTH, 1))
        depth = render_volume(self.map.volume, camera, pose)[0]
        return Frame(time, colour, depth, camera, pose)


def _queries(config: dict) -> dict[float, tuple[str, ...]]:
    """What was looked for from which time on, by the config. Of changes at one time, the last holds."""
    mission = MissionConfig.parse(config.get("mission", {}))
    query = config.get("query")
    first = (*([] if query is None else [str(query)]), *mission.also, *mission.then)
    changes = sorted(mission.changes, key=lambda change: change.time)
    return {0.0: first} | {change.time: (change.query,) for change in changes}


def _read_result(path: Path, is_flight: bool) -> tuple[str, list[_Report]]:
    """How it ended, and its findings."""
    if not (is_flight and path.exists()):
        return "Finished", []
    try:
        result = json.loads(path.read_bytes())
        reports = [_Report(each["query"], np.array(each["position"]), each["time"]) for each in result["findings"]]
        return ending_line(result["status"], result.get("ending")), reports
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _read_curve(path: Path) -> np.ndarray:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [(float(row["time"]), float(row["completeness_observable"] or 0)) for row in csv.DictReader(file)]
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return np.array(rows).reshape(-1, 2)
