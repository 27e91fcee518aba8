"""A finished result in the page, with a time slider."""

from collections import deque
from collections.abc import Callable
from functools import partial
from time import sleep

import numpy as np

from mavscout.viewer.replay.saved_run import SavedRun
from mavscout.viewer.web.document import Event
from mavscout.viewer.web.page import TICK, Page

_SPEED = 5.0
"""Times real time, unless the flight had a speed."""
_FASTEST = 20.0
"""With nothing to compute, a replay that went as fast as it could would be at its end at once."""


def replay(page: Page, result: SavedRun, stop: Callable[[], bool]) -> None:
    """Show its end, and follow the operator through it until told to `stop`."""
    playback = page.playback
    times = result.times
    index = last = len(times) - 1
    seeks: deque[int] = deque(maxlen=1)

    def seek(event: Event) -> None:
        playback.paused = True
        seeks.append(min(max(int(event.value), 0), last))

    page.show_result(result)
    playback.paused = True
    page.controls.offer_speeds(_SPEED if playback.speed == np.inf else playback.speed, _FASTEST)
    page.document.on("time", seek)
    page.document.set("time", max=str(last))
    page.document["time"] = str(last)
    page.document.set("time-row", hidden=False)
    while not stop():
        if seeks:
            index = seeks.pop()
        while playback.may_go(max(times[min(index + 1, last)] - times[index], 0)):
            index = min(index + 1, last) if playback.paused else (index + 1) % len(times)  # only Play starts over
            page.document["time"] = str(index)
            if index == last:
                playback.paused = True
        state = result.ending if index == last else "Replay, paused" if playback.paused else "Replay, playing"
        page.refresh(index, partial(result.snapshot, index), idle=True, stage=(result, index == last))
        page.controls.show_state(state, can_play=True)
        sleep(TICK)
