"""Agents that go wrong."""

import ctypes
import os
import signal
import sys

import numpy as np

from mavscout.core.robot import Command


class Unruly:
    def __init__(self, briefing):
        self.fault = briefing.options["fault"]

    def act(self, frame):
        print("about to", self.fault)
        if self.fault == "raise":
            raise KeyError("<b>lost</b>")
        if self.fault == "exit":
            sys.exit(3)
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "hang":
            ctypes.PyDLL(None).sleep(600)  # holds the GIL
        return Command(np.zeros(3), 0.0)
