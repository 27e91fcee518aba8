"""A 320 x 240 frame through SigLIP on one thread, against plain open_clip in float32 at that size.

The second row is the path of a CPU without AVX2, such as an ARM one.
"""

import numpy as np
import open_clip
import torch
from common import flight, seconds

from mavscout.perception.config import PerceptionConfig, load_encoder


@torch.inference_mode()
def measure():
    frame = next(flight("house-4bed"))
    fast, full = (
        load_encoder(PerceptionConfig(precision=precision, patches=(15, 20))) for precision in ("fast", "full")
    )
    plain = open_clip.create_model(fast.name, force_image_size=(240, 320)).eval()
    image = torch.from_numpy(frame.colour).permute(2, 0, 1)[None] / 127.5 - 1
    jobs = lambda: fast.encode_frame(frame), lambda: full.encode_frame(frame), lambda: plain.encode_image(image)
    quick, slow, theirs = np.median([[seconds(job, 1) for job in jobs] for _ in range(5)], axis=0)
    yield "the image encoder", quick, "open_clip", theirs
    yield "the image encoder in float32", slow, "open_clip", theirs
