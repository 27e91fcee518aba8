"""Writing small videos."""

from fractions import Fraction

import numpy as np
import pytest

_OPTIONS = {"libx264": {"qp": "14"}, "mjpeg": {}, "libx265": {"crf": "12", "x265-params": "log-level=none"}}
"""At a constant rate factor, x264 does not give the same bytes twice."""


def write_video(path, pictures, codec="libx264", degrees=0, times=None, stretch=1, index_first=False):
    """At 10 frames a second, or at `times`. A player is to turn the pictures anticlockwise by `degrees`."""
    av = pytest.importorskip("av", reason="videos need PyAV")
    with av.open(str(path), "w", options={"movflags": "faststart"} if index_first else {}) as container:
        stream = container.add_stream(codec, 10, _OPTIONS.get(codec, {"crf": "12"}))
        context, tick = stream.codec_context, Fraction(1, 10 if times is None else 1000)
        (context.height, context.width), context.time_base, context.thread_count = pictures[0].shape[:2], tick, 1
        context.pix_fmt = {"mjpeg": "yuvj420p", "libx265": "yuv420p10le"}.get(codec, "yuv420p")
        context.sample_aspect_ratio = Fraction(stretch)
        if degrees:
            stream.set_display_rotation(degrees)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = index if times is None else round(1000 * times[index]), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
