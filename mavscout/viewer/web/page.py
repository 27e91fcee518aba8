"""The page. Its widgets only note what the operator wants: all that reads the map happens in `refresh`, on the thread
that changes the map."""

from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.pictures import FOUND, OBLIQUE, PATH, PLAN
from mavscout.report.storeys import storey_at
from mavscout.report.templates import TEMPLATES
from mavscout.runs.manifest import REPORT_FILE
from mavscout.viewer.replay.saved_run import SavedRun
from mavscout.viewer.snapshot import Snapshot
from mavscout.viewer.surface.cutaway import WHOLE, band_around, band_of
from mavscout.viewer.surface.tiles import TiledMesh, TileStyle
from mavscout.viewer.web.cameras import ABOVE, ViewportCameras
from mavscout.viewer.web.document import Event
from mavscout.viewer.web.frontiers import FrontierCloud
from mavscout.viewer.web.pacing import Playback, ThrottledTask
from mavscout.viewer.web.panels import ALL, ControlPanel, Place, ViewPanel
from mavscout.viewer.web.queries import QueryCache
from mavscout.viewer.web.server import Server
from mavscout.viewer.web.viewport import FRONTIER, Viewport

TICK = 0.02
"""How often a page that waits should be refreshed (s)."""
_HTML: Any = TEMPLATES.get_template("viewer/web/page.html").module
_LEGEND = {"path": PATH, "plan": PLAN, "frontier": FRONTIER, "finding": FOUND}
_STEEP = np.array([0, 1, -1.5])
"""The direction in which a finding is looked at."""
_COLOUR_DELAY = 0.12
_SEARCH_DELAY = 0.5
"""How long the typing must rest (s) before the map is coloured, and before it is searched, which takes longer."""


class _Visit(NamedTuple):
    """What the operator last clicked on in a list, and the time that was shown then (s)."""

    box: Box
    time: float


class Page:
    """The viewport and the two panels, which all tabs share. `Live` and `replay` feed it snapshots."""

    def __init__(self, server: Server, title: str, playback: Playback) -> None:
        self.server = server
        self.document = server.document
        self.playback = playback
        self.tiles = TiledMesh()
        self.has_drone = True
        self.viewport = Viewport(server)
        self.controls = ControlPanel(self.document, playback)
        self.view_panel = ViewPanel(self.document)
        self._cameras = ViewportCameras(server)
        self._frontiers = FrontierCloud()
        self._flight_task = ThrottledTask(share=0.025, min_interval=0.08)
        self._map_task = ThrottledTask(share=0.045, min_interval=0.4)
        self._answer_task = ThrottledTask(share=0.03, min_interval=1.0)
        self._rooms_task = ThrottledTask(share=0.05, min_interval=3.0)
        self._band = WHOLE
        self._storey = ALL
        """The index of the one that is shown."""
        self._visit: _Visit | None = None
        self._typed = ""
        self._typed_at = 0.0
        self._query = ""
        """What was typed, as of the last pause in the typing."""
        self._snapshot: Snapshot | None = None
        self._queries: QueryCache | None = None
        self.document.on("look", self._fly_to_preset)
        self.document.on("visit", self._fly_to_place)
        server.show(_HTML.head(title), _HTML.body(title, _LEGEND))

    def show_saved(self, folder: Path, state: str) -> None:
        """Say how it ended, and where its report is."""
        self.controls.show_state(state)
        if (report := folder / REPORT_FILE).is_file():
            self.server.publish(f"/{REPORT_FILE}", report.read_text("utf-8", "replace"))
            self.controls.show_report(report.absolute())

    def show_result(self, result: SavedRun) -> None:
        """Turn from a flight to its replay."""
        self.show_saved(result.folder, f"{result.ending}. Preparing the replay")
        if not result.is_flight and not self._cameras.align_with_recording(result.mean_rotation):
            self.view_panel.choose_storey(ALL)
        self.tiles.seen_at = result.first_seen
        self.has_drone = result.is_flight
        self.document.set("replay-note", hidden=False)
        self.document.set("planning", hidden=not result.is_flight)
        self.document["frontiers"] = False

    def refresh(self, version: Hashable, snapshot: Callable[[], Snapshot], idle: bool, stage: Hashable) -> None:
        """Redraw the parts that are due.

        A new `version` of the snapshot is drawn when there is time, and a new `stage` at once. `idle` says that no
        flight is waiting for this to end.
        """
        if not self.server.has_tab:
            return
        now = cache(lambda: self._adopt(snapshot()))  # taken only if some part is due
        settled = self._read_query()
        document = self.document
        options = stage, self.view_panel.storey, document["frontiers"], document["candidates"], document["follow"]
        self.viewport.tidy()
        self._map_task.offer(lambda: self._show_map(now()), version, (options, self._query), idle)
        self._flight_task.offer(lambda: self._show_flight(now()), version, (options, self._band), idle)
        self._cameras.frame_new_tabs(self._overview)
        visit = self._visit
        self.viewport.show_visited(visit.box if visit and self._band.holds(visit.box.centre[None])[0] else None)
        answer_options = stage, self._band, self._query, settled
        self._answer_task.offer(lambda: self._show_answer(now(), settled), version, answer_options, idle)
        document.set("graph", hidden=not document["list"])
        if document["list"]:
            self._rooms_task.offer(lambda: self._show_rooms(now()), version, stage, idle)

    def _adopt(self, snapshot: Snapshot) -> Snapshot:
        if self._snapshot is None or snapshot.map is not self._snapshot.map:
            self._queries = QueryCache(snapshot.map)
            for element in "query", "list":
                self.document.set(element, disabled=snapshot.map.encoder is None)
        self._snapshot = snapshot
        return snapshot

    def _read_query(self) -> bool:
        """Returns whether the typing has come to rest."""
        typed = self.document["query"].strip()
        if typed != self._typed:
            self._typed = typed
            self._typed_at = monotonic()
        if monotonic() > self._typed_at + _COLOUR_DELAY:
            self._query = typed
        return monotonic() > self._typed_at + _SEARCH_DELAY

    def _show_map(self, snapshot: Snapshot) -> None:
        assert self._queries is not None
        self.tiles.follow(snapshot.map)
        self._cut(snapshot.T_world_camera.position[2])
        self._leave_if_unseen(snapshot)
        similarities = self._queries.similarities(self._query) if self._query else None
        with self.server.atomic():  # or the server's thread would wake, and take the GIL, at each of many messages
            self.viewport.show_tiles(self.tiles.changes(TileStyle(self._band, similarities, snapshot.until)))
        points = np.zeros((0, 3))
        if self.document["frontiers"] and snapshot.until == np.inf:
            points = self._frontiers.points(snapshot.map.grid)
        inside = snapshot.bounds.contains(points) & (points[:, 2] > self._band.low) & (points[:, 2] < self._band.high)
        self.viewport.show_frontiers(points[inside])

    def _cut(self, drone_height: float) -> None:
        """Choose the storey to show. A camera that was looking at the last one would be left facing nothing."""
        storeys = self.tiles.storeys
        self.view_panel.show_storeys(storeys)
        drones = storey_at(storeys, drone_height)
        chosen = self.view_panel.storey
        if chosen is None:
            self._band = band_around(storeys, drone_height, self._band)
            chosen = drones
        else:
            self._band = WHOLE if chosen == ALL else band_of(storeys[chosen], self._band)
        if chosen != self._storey and not self.document["follow"]:
            self._cameras.pull_back(lambda point: not self._band.holds(point[None])[0], self._overview())
        self._storey = chosen
        is_away = self.has_drone and chosen not in (drones, ALL)
        note = f"This is storey {chosen}, as far as it has been seen. The drone is on storey {drones}."
        self.view_panel.show_note(note if is_away else "")

    def _leave_if_unseen(self, snapshot: Snapshot) -> None:
        """A replay may be wound back to before the visited place was seen."""
        visit = self._visit
        seen_at = self.tiles.seen_at
        if visit and seen_at and snapshot.time < min(visit.time, seen_at(visit.box.centre[None])[0]):
            self._visit = None
            self._cameras.pull_back(lambda point: bool(visit.box.grown(1).contains(point)), self._overview())

    def _show_flight(self, snapshot: Snapshot) -> None:
        with self.server.atomic():
            self.viewport.show_flight(snapshot, self._band, self.has_drone)
            self.viewport.show_candidates(snapshot.intent if self.document["candidates"] else None, self._band)
        self.controls.show_progress(snapshot)
        self.view_panel.show_pictures(snapshot.pictures())
        if self.document["follow"]:
            self._cameras.follow(snapshot.T_world_camera.position)

    def _show_answer(self, snapshot: Snapshot, settled: bool) -> None:
        assert self._queries is not None
        answer = self._queries.answer([self._query] if self._query else snapshot.queries, snapshot, settled)
        self.controls.show_answer(answer, self.tiles.storeys, bool(self._query), snapshot.is_final)
        self.viewport.show_findings(answer.findings, self._band)

    def _show_rooms(self, snapshot: Snapshot) -> None:
        assert self._queries is not None
        if snapshot.map.encoder is not None:
            self.controls.show_rooms(self._queries.outline(), is_hindsight=snapshot.until < np.inf)

    def _overview(self) -> Box:
        assert self._snapshot is not None
        return self._band.within(self._snapshot.bounds)

    def _fly_to_preset(self, event: Event) -> None:
        if self._snapshot is not None:
            self.view_panel.follow(event.value == "Drone")
            box = Box.around(self._snapshot.path[-1:]).grown(2) if self.document["follow"] else self._overview()
            self._visit = None
            self._cameras.fly(event.viewport, box, ABOVE if event.value == "Top" else OBLIQUE)

    def _fly_to_place(self, event: Event) -> None:
        """Look from high enough to see over the walls."""
        box, ahead = Place.parse(event.value)
        self.view_panel.follow(False)
        self._cameras.fly(event.viewport, box.grown(0.7), _STEEP, ahead)
        self._visit = _Visit(box, self._snapshot.time if self._snapshot else 0.0)
        if not self._band.holds(box.centre[None])[0]:
            self.view_panel.choose_storey(storey_at(self.tiles.storeys, box.centre[2]))
