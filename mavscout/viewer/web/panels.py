"""The page's two side panels. Typed text reaches them only through templates that escape it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from viser import ClientHandle, GuiApi, GuiImageHandle, Icon

from mavscout.core.pictures import FOUND, PATH, PLAN
from mavscout.query.finding import Finding
from mavscout.report.maps import Storey
from mavscout.report.templates import TEMPLATES, jpeg_address
from mavscout.viewer.snapshot import Snapshot
from mavscout.viewer.web.pacing import Playback
from mavscout.viewer.web.viewport import FRONTIER

_HTML: Any = TEMPLATES.get_template("viewer/web/panels.html").module
_SPEEDS = 0.5, 1.0, 2.0, 5.0, 10.0, np.inf
_AUTOMATIC = "The drone's"
_ALL = "All, uncut"
MAX_CARDS = 12


class ControlPanel:
    """The right panel: how the flight goes, and what to look for."""

    def __init__(
        self, gui: GuiApi, title: str, playback: Playback, visit: Callable[[ClientHandle, Finding], None]
    ) -> None:
        """`visit` is called when a tab clicks on a finding."""
        self._title = title
        self._playback = playback
        self._visit = visit
        self.listed: Sequence[Finding] = ()
        gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False, brand_color=PATH)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(340)
        gui.add_html(str(_HTML.style()))
        self._status = gui.add_html(str(_HTML.status(title, "Loading")))
        self.time = gui.add_slider("Time (s)", 0.0, 1.0, 0.1, 0.0, marks=(), visible=False)
        self._buttons = gui.add_button_group("Flight", ("Pause", "Step"))
        self._buttons.on_click(lambda event: self._press(event.target.value))
        speeds = {_speed_name(speed): speed for speed in sorted({*_SPEEDS, playback.speed})}
        self._speed = gui.add_dropdown("Speed", list(speeds), initial_value=_speed_name(playback.speed))
        self._speed.on_update(lambda event: setattr(playback, "speed", speeds[event.target.value]))
        gui.add_divider()
        self.query = gui.add_text("Look for", "")
        self.redirect = gui.add_button(
            "Search for this", icon=Icon.DRONE, hint="Send the drone after it", disabled=True
        )
        self._answer = gui.add_html("")
        self._cards = [
            (gui.add_html("", visible=False), gui.add_button(f"Go to finding {number + 1}", visible=False))
            for number in range(MAX_CARDS)
        ]
        for index, (_, button) in enumerate(self._cards):
            button.on_click(partial(self._click, index))

    def set_speed(self, speed: float) -> None:
        self._playback.speed = speed
        set_value(self._speed, _speed_name(speed))

    def show_waiting(self, why: str) -> None:
        self._status.content = str(_HTML.status(self._title, why))

    def show_status(self, state: str, snapshot: Snapshot) -> None:
        curve = snapshot.curve[np.linspace(0, len(snapshot.curve) - 1, min(len(snapshot.curve), 100)).astype(int)]
        points = " ".join(f"{time / max(curve[-1, 0], 1e-9):.3f},{1 - share:.3f}" for time, share in curve)
        self._status.content = str(_HTML.status(self._title, state, snapshot, points))
        self._buttons.options = ("Play" if self._playback.paused else "Pause", "Step")

    def show_answer(self, text: str, findings: Sequence[Finding] | None, coloured: bool, error: str) -> None:
        """`findings` is None while they are being worked out."""
        self.listed = listed = (findings or [])[:MAX_CARDS]
        count = None if findings is None else len(findings)
        self._answer.content = str(_HTML.answer(text, coloured, count, len(listed), error))
        for index, (card, button) in enumerate(self._cards):
            if index < len(listed):
                picture = jpeg_address(listed[index].picture)
                card.content = str(_HTML.card(index + 1, listed[index], picture))
            card.visible = button.visible = index < len(listed)

    def _press(self, button: str) -> None:
        if button == "Step":
            self._playback.step()
        else:
            self._playback.paused = button == "Pause"

    def _click(self, index: int, event: Any) -> None:
        for finding in self.listed[index : index + 1]:  # the list may have shrunk since the tab drew it
            self._visit(event.client, finding)


class ViewPanel:
    """The left panel: what the map shows, and what the camera sees."""

    def __init__(self, gui: GuiApi) -> None:
        self._gui = gui
        self._pictures = dict[str, GuiImageHandle]()
        panel = gui.add_panel()
        self._tab = panel.add_tab("View", Icon.EYE)
        panel.dock_left()
        panel.set_width(260)
        with self._tab:
            self._storey = gui.add_dropdown("Storey", (_AUTOMATIC, _ALL))
            self.look = gui.add_button_group("Look at", ("Map", "Top", "Drone"))
            self.follow = gui.add_checkbox("Follow drone", False)
            self.frontiers = gui.add_checkbox("Frontiers", True, hint="Where free space meets the unknown")
            self.candidates = gui.add_checkbox("Candidates", True, hint="Views that the agent weighed, by utility")
            gui.add_html(str(_HTML.legend({"path": PATH, "plan": PLAN, "frontier": FRONTIER, "finding": FOUND})))
            self.replay_note = gui.add_html(str(_HTML.replay_note()), order=1e9, visible=False)

    @property
    def storey(self) -> int | None:
        """The index of the chosen one, -1 for all, or None for the drone's."""
        name = self._storey.value
        if name == _AUTOMATIC:
            return None
        return -1 if name == _ALL else int(name.partition(":")[0]) - 1

    def choose_storey(self, index: int | None) -> None:
        options = self._storey.options
        if index is None:
            name = _AUTOMATIC
        elif index < 0:
            name = _ALL
        else:
            name = options[min(index + 1, len(options) - 1)]
        set_value(self._storey, name)

    def show_storeys(self, storeys: list[Storey]) -> None:
        names = [f"{number}: at {storey.floor:z.0f} m" for number, storey in enumerate(storeys, 1)]
        options = _AUTOMATIC, *names, _ALL
        if options != self._storey.options:
            chosen = self.storey
            self._storey.options = options
            self.choose_storey(chosen)

    def show_pictures(self, pictures: dict[str, np.ndarray]) -> None:
        for caption, picture in pictures.items():
            if caption in self._pictures:
                self._pictures[caption].image = picture
            else:
                with self._tab:
                    self._pictures[caption] = self._gui.add_image(
                        picture, label=caption, format="jpeg", jpeg_quality=85
                    )


def set_value(widget: Any, value: object) -> None:
    """Type checkers take viser's `value` to be read-only."""
    widget.value = value


def _speed_name(speed: float) -> str:
    return "As fast as it can" if speed == np.inf else f"{speed:g} \u00d7 real time"
