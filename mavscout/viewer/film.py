"""A flight as a video: the growing map beside the camera's pictures. It needs no browser."""

import os
from functools import cache
from pathlib import Path
from textwrap import shorten
from threading import Event
from types import TracebackType
from typing import Self

import numpy as np
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont, ImageOps

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.interruption import UNGUARDED, ErrorGuard
from mavscout.core.pictures import BACKGROUND, DRONE, FOUND, PATH, PLAN, draw_lines, framing, frustum, quadrotor
from mavscout.episode import Episode
from mavscout.query.finding import Finding
from mavscout.viewer import overlays
from mavscout.viewer.snapshot import EpisodeObserver, Snapshot
from mavscout.viewer.surface.cutaway import WHOLE, band_around
from mavscout.viewer.surface.tiles import TiledMesh, TileStyle
from mavscout.viewer.video.renderer import TileRenderer
from mavscout.viewer.video.writer import VideoWriter, is_own_video

_INTERVAL = 0.4
"""Simulated seconds between pictures."""
_WIDTH = 1280
_HEIGHT = 720
_SIDEBAR_WIDTH = 320
_HEADER_HEIGHT = 72
_THUMBNAILS_WIDTH = 130
_CAMERA = Camera.from_fov(_WIDTH - _SIDEBAR_WIDTH - _THUMBNAILS_WIDTH, _HEIGHT - _HEADER_HEIGHT, np.radians(40))
_THUMBNAIL = (120, 90)
_MAX_THUMBNAILS = 6
_WHITE = (241, 243, 245)
_GREY = (150, 153, 160)


class Film:
    """Records a flight as an .mp4, .webm, .gif or .webp file.

    Give it to `run` as its `watch`, inside a `with` block whose end writes the file.
    """

    def __init__(self, path: Path | str, force: bool = False, interrupt: Event | None = None) -> None:
        """The video of a flight that `interrupt` or an error ends is kept too, but replaces no earlier one."""
        if os.path.lexists(path) and not is_own_video(Path(path), _WIDTH, _HEIGHT):
            raise InputError(f"{path} exists, and is not an earlier flight's video, which is all that --force replaces")
        self._writer = VideoWriter(Path(path), force)
        self._observer = EpisodeObserver()
        self._tiles = TiledMesh()
        self._interrupt = interrupt or Event()
        self._band = WHOLE
        self._due = 0.0
        self._renderer: TileRenderer | None = None
        self._episode: Episode | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            if error is not None or self._interrupt.is_set():
                self._writer.spare_earlier()
            if self._episode is not None and (error is None or hasattr(error, "saved_run")):
                with UNGUARDED if error is None else ErrorGuard():  # the flight's own error is the one to tell
                    self._writer.finish(self._picture(self._observer.snapshot(self._episode), is_last=True))
        finally:
            self._writer.discard()

    def __call__(self, episode: Episode) -> None:
        self._episode = episode
        self._observer.record(episode)
        if episode.stack.frame.time >= self._due - 1e-6:
            self._writer.add(self._picture(self._observer.snapshot(episode)))
            self._due += _INTERVAL * self._writer.stride

    def _picture(self, snapshot: Snapshot, is_last: bool = False) -> np.ndarray:
        findings = [finding for query in snapshot.queries for finding in snapshot.findings.get(query, [])]
        canvas = Image.new("RGB", (_WIDTH, _HEIGHT), BACKGROUND)
        canvas.paste(self._map(snapshot, findings, is_last), (_THUMBNAILS_WIDTH, _HEADER_HEIGHT))
        pen = ImageDraw.Draw(canvas)
        for row, (caption, picture) in enumerate(snapshot.pictures().items()):
            corner = _WIDTH - _SIDEBAR_WIDTH, row * _HEIGHT // 3
            canvas.paste(
                ImageOps.pad(Image.fromarray(picture), (_SIDEBAR_WIDTH, _HEIGHT // 3), color=BACKGROUND), corner
            )
            _draw_label(pen, (corner[0] + 10, corner[1] + 10), caption.lower(), BACKGROUND)
        for index, finding in enumerate(findings[:_MAX_THUMBNAILS]):
            corner = 20, _HEADER_HEIGHT + index * (_THUMBNAIL[1] + 10)
            canvas.paste(ImageOps.fit(Image.fromarray(finding.picture), _THUMBNAIL), corner)
            _draw_label(pen, (corner[0] + 5, corner[1] + 5), str(index + 1), FOUND)
        asked = ", ".join(f"\u201c{query}\u201d" for query in snapshot.queries)
        heading = shorten(f"Searching for {asked}", 36, placeholder="\u2026") if asked else "Exploring"
        pen.text((20, 46), heading, _WHITE, _font(28), anchor="ls")
        progress = f"{snapshot.time:.0f} s     {snapshot.curve[-1, 1]:.0%} mapped"
        pen.text((_WIDTH - _SIDEBAR_WIDTH - 20, 46), progress, _GREY, _font(24), anchor="rs")
        return np.asarray(canvas)

    def _map(self, snapshot: Snapshot, findings: list[Finding], is_last: bool) -> Image.Image:
        self._tiles.follow(snapshot.map)
        previous = self._band
        self._band = band_around(self._tiles.storeys, snapshot.path[-1, 2], self._band)
        if self._renderer is None or previous != self._band:
            self._renderer = TileRenderer(_CAMERA, framing(_CAMERA, self._band.within(snapshot.bounds)))
            self._tiles.forget_shown()
        band = self._band
        eye = self._renderer.T_world_camera
        picture = self._renderer.picture(self._tiles.changes(TileStyle(band)))
        shown = {number: found for number, found in enumerate(findings, 1) if band.holds(found.position[None])[0]}

        def draw(lines: np.ndarray, colour: tuple[int, int, int], width: int) -> None:
            draw_lines(picture, _CAMERA, eye, lines, colour, width)

        draw(overlays.path(snapshot.path, band), PATH, 2)
        for finding in shown.values():
            draw(overlays.outline(finding.box), FOUND, 2)
        soon, later = overlays.plan(None if is_last else snapshot.intent, band)
        draw(later, PLAN, 1)
        draw(soon, PLAN, 3)
        draw(snapshot.T_world_camera.apply(frustum(snapshot.frame.camera, 0.6)), DRONE, 1)
        draw(snapshot.T_world_camera.apply(quadrotor()), DRONE, 2)

        image = Image.fromarray(picture)
        pen = ImageDraw.Draw(image)
        for number, finding in shown.items():
            u, v = _CAMERA.project(eye.inverse().apply(overlays.outline(finding.box).reshape(-1, 3))).min(0)
            _draw_label(pen, (u + 4, v - 18), f"{number}  {shorten(finding.query, 24, placeholder='...')}", FOUND)
        return image


def _draw_label(pen: ImageDraw.ImageDraw, corner: tuple[float, float], text: str, colour: tuple[int, int, int]) -> None:
    left, top, right, bottom = pen.textbbox(corner, text, _font(18), anchor="lt")
    pen.rounded_rectangle((left - 5, top - 4, right + 5, bottom + 4), 5, colour)
    pen.text(corner, text, _WHITE, _font(18), anchor="lt")


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """The one that comes with matplotlib, which is the same everywhere."""
    return ImageFont.truetype(findfont(FontProperties(family="DejaVu Sans", weight="bold")), size)
