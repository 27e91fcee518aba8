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
from mavscout.mapping.finding import Finding
from mavscout.viewer.cutaway import WHOLE, band_around, band_of, storey_at
from mavscout.viewer.eyes import ABOVE, Eyes
from mavscout.viewer.frontiers import Frontiers
from mavscout.viewer.moment import Moment
from mavscout.viewer.pace import Chore, Pace
from mavscout.viewer.panels import Controls, Sights, set_value
from mavscout.viewer.questions import NO_LANGUAGE, Questions
from mavscout.viewer.result import Result
from mavscout.viewer.server import Server
from mavscout.viewer.stage import Stage
from mavscout.viewer.tiles import Style, Tiles

TICK = 0.02
"""How often a page that waits should be refreshed (s)."""
_STEEP = np.array([0, 1, -1.5])
_RELOAD = 5.0
"""s."""
_TO_COLOUR, _TO_FIND = 0.12, 0.5
"""How long the typing must rest (s) before the map is coloured, and before it is searched, which takes longer."""


class Page:
    def __init__(self, server: Server, title: str, pace: Pace) -> None:
        self.server, self.pace, self.tiles, self.has_drone = server, pace, Tiles(), True
        self.stage, self._eyes, self._frontiers = Stage(server), Eyes(server), Frontiers()
        self.controls, self.sights = Controls(server.gui, title, pace, self._visit), Sights(server.gui)
        self.sights.look.on_click(self._look)
        self._chores = Chore(0.025, 0.08), Chore(0.045, 0.4), Chore(0.03, 1.0)
        self._band, self._typed, self._typed_at, self._asked = WHOLE, "", 0.0, ""
        self._last_open = np.inf
        self._moment: Moment | None = None
        self._questions: Questions | None = None

    @property
    def is_open(self) -> bool:
        """In any tab."""
        return bool(self.server.get_clients())

    @property
    def is_abandoned(self) -> bool:
        """Whether its last tab has been closed, and not just reloaded."""
        return not self.is_open and monotonic() > self._last_open + _RELOAD

    def show_result(self, result: Result) -> None:
        """Turn from a flight to its replay."""
        self.controls.show_waiting("Preparing the replay")
        if not result.is_flight and not self._eyes.adopt(result.mean_rotation):
            self.sights.choose_storey(-1)
        self.tiles.seen_at, self.has_drone = result.first_sight, result.is_flight
        self.controls.time.visible, self.controls.redirect.visible, self.sights.candidates.visible = True, False, False
        self.sights.stand_ins.visible = True
        self.sights.frontiers.visible = result.is_flight
        set_value(self.sights.frontiers, False)

    def refresh(self, time: float, state: str, moment: Callable[[], Moment], idle: bool) -> None:
        """Bring up to date what it is the turn of. `idle` says that no flight is waiting for this to end."""
        if not self.is_open:
            return
        now, (flight, map, answer), sights = cache(lambda: self._take(moment())), self._chores, self.sights
        settled = self._read_query()
        wishes = sights.storey, sights.frontiers.value, sights.candidates.value, self._asked
        self.stage.tidy()
        map.offer(lambda: self._show_map(now()), (time, state), wishes, idle)
        flight.offer(lambda: self._show_flight(now(), state), time, (state, self._band, wishes), idle)
        self._eyes.welcome(self._overview)
        answer.offer(lambda: self._show_answer(now(), settled), (time, state), (self._band, self._asked, settled), idle)
        self._last_open = monotonic()

    def _take(self, moment: Moment) -> Moment:
        if self._moment is None or moment.map is not self._moment.map:
            self._questions = Questions(moment.map)
        self._moment = moment
        return moment

    def _read_query(self) -> bool:
        """Returns whether the typing has come to rest."""
        if (typed := self.controls.query.value.strip()) != self._typed:
            self._typed, self._typed_at = typed, monotonic()
        if monotonic() > self._typed_at + _TO_COLOUR:
            self._asked = typed
        return monotonic() > self._typed_at + _TO_FIND

    def _show_map(self, moment: Moment) -> None:
        assert self._questions is not None
        self.tiles.follow(moment.map)
        self.sights.show_storeys(storeys := self.tiles.storeys)
        if (chosen := self.sights.storey) is None:
            self._band = band_around(storeys, moment.T_world_camera.position[2], self._band)
        else:
            self._band = band_of(storeys[chosen], self._band) if 0 <= chosen < len(storeys) else WHOLE
        askable = self._asked and not self._questions.fault(self._asked)
        similarities = self._questions.similarities(self._asked) if askable else None
        with self.server.atomic():  # or the server's thread would wake, and take the GIL, at each of many messages
            self.stage.show_tiles(self.tiles.changes(Style(self._band, similarities, moment.until)))
        points = np.zeros((0, 3))
        if self.sights.frontiers.value and moment.until == np.inf:
            points = self._frontiers.points(moment.map.grid)
        inside = moment.bounds.contains(points) & (points[:, 2] > self._band.low) & (points[:, 2] < self._band.high)
        self.stage.show_frontiers(points[inside])

    def _show_flight(self, moment: Moment, state: str) -> None:
        with self.server.atomic():
            self.stage.show_flight(moment, self._band, self.has_drone)
            self.stage.show_candidates(moment.intent if self.sights.candidates.value else None, self._band)
            self.controls.show_status(state, moment)
            self.sights.show_pictures(moment.pictures())
        if self.sights.follow.value:
            self._eyes.follow(moment.T_world_camera.position)

    def _show_answer(self, moment: Moment, settled: bool) -> None:
        assert self._questions is not None
        texts = [self._asked] if self._asked else moment.queries
        fault = next(filter(None, (self._questions.fault(text) for text in texts if text not in moment.findings)), "")
        if moment.map.encoder is None:
            fault, self.controls.query.disabled = NO_LANGUAGE, True
        findings: list[Finding] | None = None
        if not fault and (settled or all(text in moment.findings for text in texts)):
            answers = [
                moment.findings[text] if text in moment.findings else self._questions.findings(text) for text in texts
            ]
            findings = [finding for answer in answers for finding in answer if self._was_seen(finding, moment)]
        self.controls.redirect.disabled = not self._asked or bool(fault)
        self.controls.show_answer(moment.map, ", ".join(texts), findings, bool(self._asked), fault)
        self.stage.show_findings(findings or [], self._band)

    def _was_seen(self, finding: Finding, moment: Moment) -> bool:
        return self.tiles.seen_at is None or self.tiles.seen_at(finding.position[None])[0] <= moment.until

    def _overview(self) -> Box:
        assert self._moment is not None
        return self._band.within(self._moment.bounds)

    def _look(self, event: Any) -> None:
        if self._moment is not None:
            set_value(self.sights.follow, event.target.value == "Drone")
            box = Box.around(self._moment.path[-1:]).grown(2) if self.sights.follow.value else self._overview()
            self._eyes.fly(event.client, box, ABOVE if event.target.value == "Top" else OBLIQUE)

    def _visit(self, tab: ClientHandle, finding: Finding) -> None:
        """Look from the side of the keyframe that shows it, and from high enough to see over the walls."""
        assert self._moment is not None
        set_value(self.sights.follow, False)
        if not self._band.holds(finding.position[None])[0]:
            self.sights.choose_storey(storey_at(self.tiles.storeys, finding.position[2]))
        map = self._moment.map
        self._eyes.fly(
            tab, finding.box.grown(0.7), _STEEP, map.T_world_keyframe(map.keyframes[finding.keyframe]).rotation
        )
