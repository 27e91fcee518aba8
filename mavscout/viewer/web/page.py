"""The page. Its widgets only note what the operator wants: all that reads the map happens in `refresh`, on the thread
that changes the map."""

from collections.abc import Callable
from functools import cache
from time import monotonic
from typing import Any

import numpy as np
from viser import ClientHandle

from mavscout.core.mesh import Box
from mavscout.core.pictures import OBLIQUE
from mavscout.query.finding import Finding
from mavscout.viewer.replay.saved_run import SavedRun
from mavscout.viewer.snapshot import Snapshot
from mavscout.viewer.surface.cutaway import WHOLE, band_around, band_of, storey_at
from mavscout.viewer.surface.tiles import TiledMesh, TileStyle
from mavscout.viewer.web.cameras import ABOVE, ViewportCameras
from mavscout.viewer.web.frontiers import FrontierCloud
from mavscout.viewer.web.pacing import Playback, ThrottledTask
from mavscout.viewer.web.panels import ControlPanel, ViewPanel, set_value
from mavscout.viewer.web.queries import NO_LANGUAGE, QueryCache
from mavscout.viewer.web.server import Server
from mavscout.viewer.web.viewport import Viewport

TICK = 0.02
"""How often a page that waits should be refreshed (s)."""
_STEEP = np.array([0, 1, -1.5])
"""The direction in which a finding is looked at."""
_RELOAD = 5.0
"""A tab that is being reloaded comes back within this time (s)."""
_COLOUR_DELAY = 0.12
_SEARCH_DELAY = 0.5
"""How long the typing must rest (s) before the map is coloured, and before it is searched, which takes longer."""


class Page:
    """The viewport and the two panels, which all tabs share. `Live` and `replay` feed it snapshots."""

    def __init__(self, server: Server, title: str, playback: Playback) -> None:
        self.server = server
        self.playback = playback
        self.tiles = TiledMesh()
        self.has_drone = True
        self.viewport = Viewport(server)
        self._cameras = ViewportCameras(server)
        self._frontiers = FrontierCloud()
        self.controls = ControlPanel(server.gui, title, playback, self._fly_to_finding)
        self.view_panel = ViewPanel(server.gui)
        self.view_panel.look.on_click(self._fly_to_preset)
        self._flight_task = ThrottledTask(share=0.025, min_interval=0.08)
        self._map_task = ThrottledTask(share=0.045, min_interval=0.4)
        self._answer_task = ThrottledTask(share=0.03, min_interval=1.0)
        self._band = WHOLE
        self._typed = ""
        self._typed_at = 0.0
        self._query = ""
        """What was typed, as of the last pause in the typing."""
        self._last_open = np.inf
        self._snapshot: Snapshot | None = None
        self._queries: QueryCache | None = None

    @property
    def is_open(self) -> bool:
        """In any tab."""
        return bool(self.server.get_clients())

    @property
    def is_abandoned(self) -> bool:
        """Whether its last tab has been closed, and not just reloaded."""
        return not self.is_open and monotonic() > self._last_open + _RELOAD

    def show_result(self, result: SavedRun) -> None:
        """Turn from a flight to its replay."""
        self.controls.show_waiting("Preparing the replay")
        if not result.is_flight and not self._cameras.align_with_recording(result.mean_rotation):
            self.view_panel.choose_storey(-1)
        self.tiles.seen_at = result.first_seen
        self.has_drone = result.is_flight
        self.controls.time.visible = True
        self.controls.redirect.visible = False
        self.view_panel.candidates.visible = False
        self.view_panel.replay_note.visible = True
        self.view_panel.frontiers.visible = result.is_flight
        set_value(self.view_panel.frontiers, False)

    def refresh(self, time: float, state: str, snapshot: Callable[[], Snapshot], idle: bool) -> None:
        """Redraw the parts that are due. `idle` says that no flight is waiting for this to end."""
        if not self.is_open:
            return
        now = cache(lambda: self._adopt(snapshot()))  # taken only if some part is due
        settled = self._read_query()
        panel = self.view_panel
        options = panel.storey, panel.frontiers.value, panel.candidates.value, self._query
        self.viewport.tidy()
        self._map_task.offer(lambda: self._show_map(now()), (time, state), options, idle)
        self._flight_task.offer(lambda: self._show_flight(now(), state), time, (state, self._band, options), idle)
        self._cameras.frame_new_tabs(self._overview)
        answer_options = self._band, self._query, settled
        self._answer_task.offer(lambda: self._show_answer(now(), settled), (time, state), answer_options, idle)
        self._last_open = monotonic()

    def _adopt(self, snapshot: Snapshot) -> Snapshot:
        if self._snapshot is None or snapshot.map is not self._snapshot.map:
            self._queries = QueryCache(snapshot.map)
        self._snapshot = snapshot
        return snapshot

    def _read_query(self) -> bool:
        """Returns whether the typing has come to rest."""
        typed = self.controls.query.value.strip()
        if typed != self._typed:
            self._typed = typed
            self._typed_at = monotonic()
        if monotonic() > self._typed_at + _COLOUR_DELAY:
            self._query = typed
        return monotonic() > self._typed_at + _SEARCH_DELAY

    def _show_map(self, snapshot: Snapshot) -> None:
        assert self._queries is not None
        self.tiles.follow(snapshot.map)
        storeys = self.tiles.storeys
        self.view_panel.show_storeys(storeys)
        chosen = self.view_panel.storey
        if chosen is None:
            self._band = band_around(storeys, snapshot.T_world_camera.position[2], self._band)
        else:
            self._band = band_of(storeys[chosen], self._band) if 0 <= chosen < len(storeys) else WHOLE
        is_valid = self._query and not self._queries.error(self._query)
        similarities = self._queries.similarities(self._query) if is_valid else None
        with self.server.atomic():  # or the server's thread would wake, and take the GIL, at each of many messages
            self.viewport.show_tiles(self.tiles.changes(TileStyle(self._band, similarities, snapshot.until)))
        points = np.zeros((0, 3))
        if self.view_panel.frontiers.value and snapshot.until == np.inf:
            points = self._frontiers.points(snapshot.map.grid)
        inside = snapshot.bounds.contains(points) & (points[:, 2] > self._band.low) & (points[:, 2] < self._band.high)
        self.viewport.show_frontiers(points[inside])

    def _show_flight(self, snapshot: Snapshot, state: str) -> None:
        with self.server.atomic():
            self.viewport.show_flight(snapshot, self._band, self.has_drone)
            self.viewport.show_candidates(snapshot.intent if self.view_panel.candidates.value else None, self._band)
            self.controls.show_status(state, snapshot)
            self.view_panel.show_pictures(snapshot.pictures())
        if self.view_panel.follow.value:
            self._cameras.follow(snapshot.T_world_camera.position)

    def _show_answer(self, snapshot: Snapshot, settled: bool) -> None:
        assert self._queries is not None
        texts = [self._query] if self._query else snapshot.queries
        error = next(filter(None, (self._queries.error(text) for text in texts if text not in snapshot.findings)), "")
        if snapshot.map.encoder is None:
            error = NO_LANGUAGE
            self.controls.query.disabled = True
        findings: list[Finding] | None = None
        if not error and (settled or all(text in snapshot.findings for text in texts)):
            answers = [
                snapshot.findings[text] if text in snapshot.findings else self._queries.findings(text) for text in texts
            ]
            findings = [finding for answer in answers for finding in answer if self._was_seen(finding, snapshot)]
        self.controls.redirect.disabled = not self._query or bool(error)
        self.controls.show_answer(", ".join(texts), findings, bool(self._query), error)
        self.viewport.show_findings(findings or [], self._band)

    def _was_seen(self, finding: Finding, snapshot: Snapshot) -> bool:
        return self.tiles.seen_at is None or self.tiles.seen_at(finding.position[None])[0] <= snapshot.until

    def _overview(self) -> Box:
        assert self._snapshot is not None
        return self._band.within(self._snapshot.bounds)

    def _fly_to_preset(self, event: Any) -> None:
        if self._snapshot is not None:
            set_value(self.view_panel.follow, event.target.value == "Drone")
            box = Box.around(self._snapshot.path[-1:]).grown(2) if self.view_panel.follow.value else self._overview()
            self._cameras.fly(event.client, box, ABOVE if event.target.value == "Top" else OBLIQUE)

    def _fly_to_finding(self, tab: ClientHandle, finding: Finding) -> None:
        """Look from the side of the picture that shows it, and from high enough to see over the walls."""
        set_value(self.view_panel.follow, False)
        if not self._band.holds(finding.position[None])[0]:
            self.view_panel.choose_storey(storey_at(self.tiles.storeys, finding.position[2]))
        self._cameras.fly(tab, finding.box.grown(0.7), _STEEP, finding.view.T_world_camera.rotation)
