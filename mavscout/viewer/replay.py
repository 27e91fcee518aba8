"""A finished result in the page, with a time slider."""

from collections.abc import Callable
from functools import partial
from time import sleep

import numpy as np

from mavscout.datasets.poses import nearest
from mavscout.viewer.page import TICK, Page
from mavscout.viewer.panels import set_value
from mavscout.viewer.result import Result

_SPEED = 5.0
"""Times real time, unless the flight had a speed."""


def replay(page: Page, result: Result, stop: Callable[[], bool]) -> None:
    """Show its end, and follow the operator through it until told to `stop`."""
    pace, slider, times = page.pace, page.controls.time, result.times
    index = last = len(times) - 1
    page.show_result(result)
    shown = slider.max = max(round(float(times[last]), 1), 0.1)
    set_value(slider, shown)
    pace.paused = True
    page.controls.set_speed(_SPEED if pace.speed == np.inf else pace.speed)
    while not stop():
        if slider.value != shown:
            index = last if slider.value >= slider.max else int(nearest(times, np.array(slider.value)))
            shown = slider.value
        while pace.may_go(max(times[min(index + 1, last)] - times[index], 0)):
            index = (index + 1) % len(times)
            set_value(slider, shown := round(float(times[index]), 1))
            pace.paused |= index == last
        state = "Finished" if index == last else "Paused" if pace.paused else "Playing"
        page.refresh(times[index], state, partial(result.moment, index), idle=True)
        sleep(TICK)
