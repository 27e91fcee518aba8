"""The page's two side panels. Typed text reaches them only as text, or through templates that escape it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mavscout.core.mesh import Box
from mavscout.query.finding import Finding
from mavscout.report.maps import heat_gradient
from mavscout.report.outline import box_of
from mavscout.report.storeys import Storey, storey_name, storey_of
from mavscout.report.templates import TEMPLATES, jpeg_address
from mavscout.viewer.snapshot import Snapshot
from mavscout.viewer.web.document import Document, Event
from mavscout.viewer.web.pacing import Playback
from mavscout.viewer.web.queries import Answer

_HTML: Any = TEMPLATES.get_template("viewer/web/panels.html").module
_SPEEDS = 0.5, 1.0, 2.0, 5.0, 10.0
_DRONES = "drone"
ALL = -1
"""In place of a storey's index."""
MAX_CARDS = 12


class Place(NamedTuple):
    """What a button in a list leads to. The button carries it, so a click means what the tab showed."""

    box: Box
    ahead: np.ndarray
    """(3,): the direction to look at it in."""

    def __str__(self) -> str:
        return " ".join(f"{number:.2f}" for number in np.ravel([*self.box, self.ahead]))

    @staticmethod
    def parse(text: str) -> Place:
        low, high, ahead = np.asarray_chkfinite(text.split(), float).reshape(3, 3)
        return Place(Box(low, high), ahead)


class ControlPanel:
    """The right panel: how the flight goes, and what to look for."""

    def __init__(self, document: Document, playback: Playback) -> None:
        self._document = document
        self._playback = playback
        self.listed: Sequence[Finding] = ()
        document["query"] = ""
        document["list"] = False
        document.on("query", lambda _: self.notify(""))
        document.on("playback", self._press)
        document.on("speed", lambda event: setattr(playback, "speed", self._speeds[event.value]))
        self.offer_speeds(playback.speed, fastest=np.inf)
        self.show_state("Loading")

    def offer_speeds(self, chosen: float, fastest: float) -> None:
        self._speeds = {_speed_name(speed): speed for speed in sorted({*_SPEEDS, chosen, fastest})}
        self._playback.speed = chosen
        self._document.set("speed", innerHTML=_HTML.options({name: name for name in self._speeds}))
        self._document["speed"] = _speed_name(chosen)

    def show_state(self, state: str, can_play: bool = False) -> None:
        button = "Play" if self._playback.paused else "Pause"
        self._document.set("state", textContent=f"{state}.")
        self._document.set("play", textContent=button, value=button)
        self._document.set("playback", hidden=not can_play)

    def show_report(self, path: Path) -> None:
        self._document.set("report-path", textContent=str(path))
        self._document.set("report", hidden=False)

    def notify(self, text: str) -> None:
        """It stays until the next is given, or the operator types."""
        self._document.set("notice", textContent=text, hidden=not text)

    def show_progress(self, snapshot: Snapshot) -> None:
        curve = snapshot.curve[np.linspace(0, len(snapshot.curve) - 1, min(len(snapshot.curve), 100)).astype(int)]
        points = " ".join(f"{time / max(curve[-1, 0], 1e-9):.3f},{1 - share:.3f}" for time, share in curve)
        self._document.set("progress", innerHTML=_HTML.progress(snapshot, points))
        self._document.set("goal", innerHTML=_HTML.goal(snapshot))

    def show_answer(self, answer: Answer, storeys: list[Storey], coloured: bool, is_final: bool) -> None:
        self.listed = answer.findings[:MAX_CARDS]
        findings = [_card(finding, storeys) for finding in self.listed]
        guesses = [_card(guess, storeys) for guess in answer.guesses]
        scale = heat_gradient() if coloured else ""
        self._document.set("answer", innerHTML=_HTML.summary(answer, len(findings), scale, is_final))
        self._document.set("cards", innerHTML=_HTML.cards(findings, guesses))

    def show_rooms(self, graph: dict[str, Any], is_hindsight: bool) -> None:
        def place(node: dict[str, Any]) -> Place:
            return Place(box_of(node), np.array([0, 1, 0]))

        self._document.set("graph", innerHTML=_HTML.rooms(graph, storey_name, place, is_hindsight))

    def _press(self, event: Event) -> None:
        if event.value == "Step":
            self._playback.step()
        else:
            self._playback.paused = event.value == "Pause"


class ViewPanel:
    """The left panel: what the map shows, and what the camera sees."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.show_storeys([])
        self.choose_storey(None)
        document["follow"] = False
        document["frontiers"] = True
        document["candidates"] = True
        document.on("follow", lambda event: self.follow(event.value))
        document.on("storey", lambda event: self.follow(document["follow"] and event.value in (_DRONES, str(ALL))))

    @property
    def storey(self) -> int | None:
        """The index of the chosen one, `ALL`, or None for the drone's."""
        return self._storeys.get(self._document["storey"])

    def choose_storey(self, index: int | None) -> None:
        self._document["storey"] = _DRONES if index is None else str(index)

    def follow(self, is_on: bool) -> None:
        """The drone can only be followed on its own storey."""
        self._document["follow"] = is_on
        if is_on and self.storey != ALL:
            self.choose_storey(None)

    def show_storeys(self, storeys: list[Storey]) -> None:
        names = {index: storey_name(index, storey.floor) for index, storey in enumerate(storeys)} | {ALL: "All, uncut"}
        self._storeys = {str(index): index for index in names}
        self._document.set("storey", innerHTML=_HTML.options({_DRONES: "The drone's"} | names))

    def show_note(self, text: str) -> None:
        """Over the map."""
        self._document.set("map-note", textContent=text, hidden=not text)

    def show_pictures(self, pictures: dict[str, np.ndarray]) -> None:
        for caption, picture in pictures.items():
            self._document.set(f"{caption}-picture", src=jpeg_address(picture))
            self._document.set(caption, hidden=False)


def _card(finding: Finding, storeys: list[Storey]) -> dict[str, Any]:
    return {
        "finding": finding,
        "picture": jpeg_address(finding.picture),
        "storey": storey_of(storeys, finding.position),
        "place": Place(finding.box, finding.view.T_world_camera.rotation[:, 2]),
    }


def _speed_name(speed: float) -> str:
    return "As fast as it can" if speed == np.inf else f"{speed:g} \u00d7 real time"
