"""The pixels of `Image` and `CompressedImage` messages."""

import struct
import zlib
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from mavscout.core.errors import InputError, unknown
from mavscout.datasets import images

DEPTH = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
"""Each encoding's type of number."""
COLOUR = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "8UC1": (1, cv2.COLOR_GRAY2RGB),
    "8UC4": (4, cv2.COLOR_BGRA2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGRBG2RGB),
}
"""Each encoding's bytes a pixel, and its conversion to RGB."""

_DEPTH_HEADER = struct.Struct("<iff")
"""What `compressedDepth` puts before its PNG: a format, and the a and b of depth = a / (value - b)."""
_ZSTD_HEADER = struct.Struct("<IIBII")
"""What the `zstd` transport puts first: height, width, whether big-endian, step, and the encoding's length."""


def encoding(message: Any) -> str:
    """Of the image before any compression; or just `jpeg` or `png`, if that is all that the message says."""
    message = _inflated(message, "an image")
    return str(message.encoding if hasattr(message, "encoding") else message.format.partition(";")[0].strip())


def decode_colour(message: Any, name: str) -> np.ndarray:
    message = _inflated(message, name)
    kind = encoding(message)
    if hasattr(message, "encoding"):
        if kind not in COLOUR:
            raise InputError(f"{name}: {unknown('colour encoding', kind, COLOUR)}")
        pixels = _unpack(message, "u1", COLOUR[kind][0], name)
    else:
        pixels = images.decode_colour(message.data.tobytes(), name)
        if not kind.startswith("bayer_") or kind not in COLOUR:
            return pixels
        pixels = pixels[..., 0]  # a mosaic is compressed as a grey image
    conversion = COLOUR[kind][1]
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_depth(message: Any, name: str) -> np.ndarray:
    message = _inflated(message, name)
    kind = encoding(message)
    if hasattr(message, "encoding"):
        if kind not in DEPTH:
            raise InputError(f"{name}: {unknown('depth encoding', kind, DEPTH)}")
        return _unpack(message, DEPTH[kind], 1, name)[..., 0]
    data = message.data.tobytes()
    if "rvl" in message.format:
        raise InputError(f"{name}: RVL depth cannot be read; republish it raw, or as compressedDepth with PNG")
    if "compressedDepth" not in message.format:
        return images.decode_depth(data, name)
    values = images.decode_depth(data[_DEPTH_HEADER.size :], name)
    if kind != "32FC1":
        return values
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    return np.float32(a) / (np.where(values > 0, values, np.float32(np.nan)) - np.float32(b))


def _inflated(message: Any, name: str) -> Any:
    """A `zstd` message as the `Image` that it was made from; any other as it is. Despite the name, it holds gzip."""
    if getattr(message, "format", "") != "zstd":
        return message
    data = message.data.tobytes()
    try:
        height, width, is_bigendian, step, length = _ZSTD_HEADER.unpack_from(data)
        start = _ZSTD_HEADER.size + length
        kind = data[_ZSTD_HEADER.size : start].decode()
        rows = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data[start:], height * step + 1)
    except struct.error, zlib.error, UnicodeDecodeError, OverflowError:
        raise InputError(f"{name} is cut off or damaged") from None
    pixels = np.frombuffer(rows, np.uint8)
    return SimpleNamespace(height=height, width=width, encoding=kind, is_bigendian=is_bigendian, step=step, data=pixels)


def _unpack(message: Any, number: str, channels: int, name: str) -> np.ndarray:
    """(height, width, channels), without the rows' padding and in this machine's byte order."""
    stored = np.dtype(number).newbyteorder(">" if message.is_bigendian else "<")
    height, width = message.height, message.width
    row = width * channels * stored.itemsize
    if not (height > 0 and 0 < row <= message.step and len(message.data) == height * message.step):
        raise InputError(f"{name}: {len(message.data)} bytes do not make a {width}x{height} {message.encoding} image")
    rows = message.data.reshape(height, message.step)[:, :row]
    return rows.view(stored).astype(number).reshape(height, width, channels)
