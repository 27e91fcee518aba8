"""A finished result in the page, with a time slider."""

from collections.abc import Callable
from functools import partial
from time import sleep

import numpy as np

from mavscout.datasets.poses import nearest
from mavscout.viewer.replay.saved_run import SavedRun
from mavscout.viewer.web.page import TICK, Page
from mavscout.viewer.web.panels import set_value

_SPEED = 5.0
"""Times real time, unless the flight had a speed."""


def replay(page: Page, result: SavedRun, stop: Callable[[], bool]) -> None:
    """Show its end, and follow the operator through it until told to `stop`."""
    playback = page.playback
    slider = page.controls.time
    times = result.times
    index = last = len(times) - 1
    page.show_result(result)
    shown = slider.max = max(round(float(times[last]), 1), 0.1)
    set_value(slider, shown)
    playback.paused = True
    page.controls.set_speed(_SPEED if playback.speed == np.inf else playback.speed)
    while not stop():
        if slider.value != shown:  # the operator has moved it
            index = last if slider.value >= slider.max else int(nearest(times, np.array(slider.value)))
            shown = slider.value
        while playback.may_go(max(times[min(index + 1, last)] - times[index], 0)):
            index = (index + 1) % len(times)
            shown = round(float(times[index]), 1)
            set_value(slider, shown)
            playback.paused |= index == last
        state = "Finished" if index == last else "Paused" if playback.paused else "Playing"
        page.refresh(times[index], state, partial(result.snapshot, index), idle=True)
        sleep(TICK)
