"""A 320 x 240 frame through SigLIP on one thread, against plain open_clip in float32 at that size."""

import open_clip
import torch
from common import flight, seconds

from mavscout.perception.config import SIGLIP, PerceptionConfig, load_encoder


def measure():
    frame, encoder = next(flight("house-4bed")), load_encoder(PerceptionConfig())
    plain = open_clip.create_model(SIGLIP, force_image_size=(240, 320)).eval()
    image = torch.from_numpy(frame.colour).permute(2, 0, 1)[None] / 127.5 - 1
    with torch.inference_mode():
        theirs = seconds(lambda: plain.encode_image(image))
    yield "the image encoder", seconds(lambda: encoder.encode_frame(frame)), "open_clip", theirs
