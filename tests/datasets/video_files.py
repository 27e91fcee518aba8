"""Writing small videos."""

from fractions import Fraction

import numpy as np
import pytest

_OPTIONS = {"libx264": {"qp": "14"}, "mjpeg": {}, "libx265": {"crf": "12", "x265-params": "log-level=none"}}
"""At a constant rate factor, x264 does not give the same bytes twice."""


def write_video(path, pictures, codec="libx264", degrees=0, times=None, stretch=1, index_first=False, x264=None):
    """At 10 frames a second, or at `times`. A player is to turn the pictures anticlockwise by `degrees`."""
    av = pytest.importorskip("av", reason="videos need PyAV")
    with av.open(str(path), "w", options={"movflags": "faststart"} if index_first else {}) as container:
        options = _OPTIONS.get(codec, {"crf": "12"}) | ({"x264-params": x264} if x264 else {})
        stream = container.add_stream(codec, 10, options)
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


def packets_of(path):
    with pytest.importorskip("av", reason="videos need PyAV").open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(video=0)]


def copy_from(source, path, start):
    """The packets from number `start` on, or from the second "keyframe", without encoding them again."""
    av = pytest.importorskip("av", reason="videos need PyAV")
    with av.open(str(source)) as original, av.open(str(path), "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        packets = [packet for packet in original.demux(video=0) if packet.size]
        if start == "keyframe":
            start = [number for number, packet in enumerate(packets) if packet.is_keyframe][1]
        for packet in packets[start:]:
            packet.stream = stream
            copy.mux(packet)
    return path
