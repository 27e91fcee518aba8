"""A plain video on its way into the stack: `--poses mono`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from mavscout.autonomy import Stack
from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.pose import Track
from mavscout.datasets import SequenceConfig, open_video
from mavscout.datasets.config import INTRINSICS_OPTION, setting
from mavscout.datasets.rig import resized
from mavscout.evaluation.trajectories import pose_errors
from mavscout.perception.config import PerceptionConfig
from mavscout.runs.feeds import Tracks
from mavscout.slam.estimator import PoseEstimator
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.estimator import MonoEstimator
from mavscout.slam.mono.links import RELIABLE_SUPPORT
from mavscout.slam.mono.networks import load_networks
from mavscout.slam.mono.surfaces import dynamic_mask, frame_of, to_world, triangulated_share

_LEAST_TRIANGULATED, _MOST_LEFT_OUT = 0.1, 0.8
_LEAST_TURN = 0.1
"""Without a turn (rad), a longer lens and a deeper scene give the same video."""
_VAGUE_FOCAL = 0.01
"""The adjustment's own figure takes every pixel's error to be independent, so the true error is several times this."""

_LENS = {
    "given": "The focal length is {:.0f} pixels, as given.",
    "estimated": "The focal length is estimated at {:.0f} pixels.",
    "assumed": f"Warning: too little turning to fix the focal length, {{:.0f}} pixels; give {INTRINSICS_OPTION}.",
}
_DEPTH = {
    "sensor": "Depth is the recording's own.",
    "parallax": "Depth is the network's, corrected by parallax. The scale is the network's, good to about a fifth.",
    "network": "Warning: the camera hardly changes place, which gives no parallax. Depth is the network's alone.",
}
_DRAGGED = (
    "Warning: {:.0%} of the picture seems to move, so a mover may have been taken for the room, and the path be wrong. "
    f"Name it in mono.movable, or begin with {setting('start', 'S')} where it is out of view."
)
_PARTED = (
    "Warning: a cut, blur or a blank view parts the video, and only its largest part is mapped; "
    f"{setting('start', 'S')} and {setting('end', 'S')} choose another."
)


class MonoPoses:
    """Frames stream through the estimator. Its keyframes are mapped at the end, when the lens has settled."""

    localises_with: PoseEstimator | None = None

    def __init__(self, path: Path, sequence: SequenceConfig, config: MonoConfig, perception: PerceptionConfig) -> None:
        self._perception = perception
        self._path, self._config, self._film = path, config, (film := open_video(path, sequence, config.pixels))
        self.name, self.layout, self.skipped = film.name, film.layout, film.skipped
        self.far = sequence.far or (film.camera or Camera).far
        self._count = len(film)

    def __len__(self) -> int:
        """A video's header may be wrong, so this is exact only once all frames are read."""
        return self._count

    def into(self, stack: Stack) -> Iterator[object]:
        self._stack = stack
        self.estimator = MonoEstimator(
            self._config, load_networks(self._config, self._perception, depth=not self._film.has_depth)
        )
        stills = iter(self._film)
        while True:
            with self.estimator.watch("decoding"):
                if (still := next(stills, None)) is None:
                    break
            self.estimator.add(still)
            if len(self.estimator.times) > self._count:
                self._count = len(self.estimator.times) + 1
            yield still
        self._count = len(self.estimator.times)

    def finish(self) -> Tracks:
        estimator, config = self.estimator, self._config
        if len(estimator.times) < 2:
            raise InputError(f"{self._path} gives {len(estimator.times)} frames; a map needs a moving picture")
        keyframes = estimator.finish()
        if len(keyframes) < 2:
            cause = "they must overlap, be sharp and show some texture"
            raise InputError(f"{self._path}: the camera cannot be followed from one view to the next; {cause}")
        camera = replace(estimator.graph.camera, far=self.far)
        with estimator.watch("mapping"):
            if (share := triangulated_share(keyframes, camera)) < _LEAST_TRIANGULATED:
                for keyframe in keyframes:  # what the flow said of depth is not to be believed
                    keyframe.spline[:], keyframe.depth_information[:] = 0, 0
            world = to_world(keyframes, camera, config)
            if min(np.nanquantile(np.fmin(k.depth, 1e3), 0.05) for k in keyframes) * world.scale > self.far:
                raise InputError(f"{self._path} shows nothing within {self.far:g} m; raise {setting('far')}")
            left_out = 0.0
            for keyframe in keyframes:
                mask = dynamic_mask(keyframe, camera, config)
                self._stack.observe(frame_of(keyframe, camera, world, mask))
                left_out += float(mask.mean()) / len(keyframes)
        estimate = {time: world.move(pose) for time, pose in estimator.trajectory().items()}
        given = self._film.poses_at(estimator.times)
        summary = self._summary(estimate, share, left_out)
        return Tracks(given, estimate, summary | pose_errors(estimate, given, "similarity"))

    def _summary(self, estimate: Track, share: float, left_out: float) -> dict[str, Any]:
        times, graph = self.estimator.times, self.estimator.graph
        lens = resized(graph.camera, self._film.size)
        turn = max(each.T_world_camera.separation(graph.keyframes[0].T_world_camera)[1] for each in graph.keyframes)
        is_fixed = graph.focal_sigma < _VAGUE_FOCAL and turn > _LEAST_TURN
        lens_source = "given" if self._film.camera else "estimated" if is_fixed else "assumed"
        depth_source = "sensor" if self._film.has_depth else "network" if share < _LEAST_TRIANGULATED else "parallax"
        runs = [list(run) for tracked, run in groupby(times, estimate.__contains__) if not tracked]
        weak = [keyframe.time for keyframe in graph.keyframes if keyframe.support < RELIABLE_SUPPORT]
        remarks = [_LENS[lens_source].format(lens.fx), _DEPTH[depth_source], *[_PARTED] * graph.was_split]
        if left_out > _MOST_LEFT_OUT:
            remarks.append(_DRAGGED.format(left_out))
        if weak:
            listed = ", ".join(f"{time - self._film.first:.1f}" for time in weak[:8]) + ", ..." * (len(weak) > 8)
            remarks.append(f"Warning: there is little still texture to go by at {listed} s. The map may be bent there.")
        return {
            "tracked": len(estimate),
            "lost": len(times) - len(estimate),
            "gaps": [[run[0], run[-1]] for run in runs],
            "keyframes": len(graph.keyframes),
            "loops": graph.loops,
            "intrinsics": [lens.fx, lens.fy, lens.cx, lens.cy],
            "intrinsics_source": lens_source,
            "depth_source": depth_source,
            "triangulated": share,
            "left_out": left_out,
            "cpu_seconds": dict(self.estimator.watch.seconds),
            "remarks": remarks,
        }
