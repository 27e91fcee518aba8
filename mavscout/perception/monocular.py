"""The networks that a plain video needs: metric depth from one image, and dense embeddings. Both use transformers."""

from typing import Any

import cv2
import numpy as np
import torch

from mavscout.core.errors import ModelError
from mavscout.perception.runtime import loading, prepare_torch


class MetricDepth:
    """ZoeDepth, or another `AutoModelForDepthEstimation` that answers in metres."""

    def __init__(self, name: str, pixels: int) -> None:
        self._network = _Network("AutoModelForDepthEstimation", name, pixels)
        model = self._network.model
        if getattr(model.config, "depth_estimation_type", "metric") != "metric" or model.config.model_type == "dpt":
            raise ModelError(f"{name} gives relative depth; mono.depth_model must give metres")
        # ZoeDepth's last layers weigh 64 depth bins by powers and logarithms, which half precision makes into terraces.
        for head in getattr(getattr(model, "metric_head", None), "conditional_log_binomial", {}).values():
            head.float().register_forward_pre_hook(lambda _, inputs: tuple(tensor.float() for tensor in inputs))

    def depth(self, colour: np.ndarray) -> np.ndarray:
        depth = self._network.run(colour, self._network.multiple)[0].predicted_depth[0].float().cpu().numpy()
        return 1 / cv2.resize(1 / np.maximum(depth, 0.05), colour.shape[1::-1])


class PatchEmbeddings:
    """DINOv2, or another vision transformer whose last tokens are its patches."""

    def __init__(self, name: str, pixels: int) -> None:
        self._network = _Network("AutoModel", name, pixels)

    def embed(self, colour: np.ndarray) -> np.ndarray:
        patch = self._network.model.config.patch_size
        output, (width, height) = self._network.run(colour, patch)
        rows, columns = height // patch, width // patch
        return output.last_hidden_state[0, -rows * columns :].float().cpu().numpy().reshape(rows, columns, -1)


def placement() -> tuple[str, torch.dtype]:
    """Half precision is bfloat16 on a GPU too, since float16's narrow range could overflow in these networks."""
    device, dtype = prepare_torch()
    if dtype == torch.float16:
        dtype = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return device, dtype


class _Network:
    def __init__(self, kind: str, name: str, pixels: int) -> None:
        import transformers  # it takes seconds

        transformers.utils.logging.disable_progress_bar()
        self._device, self._dtype = placement()
        with loading(name):
            self.model = getattr(transformers, kind).from_pretrained(name, dtype=self._dtype).eval().to(self._device)
            settings = transformers.ImageProcessingMixin.get_image_processor_dict(name)[0]
            self._mean, self._deviation = (255 * np.float32(settings[key]) for key in ("image_mean", "image_std"))
        self.multiple = settings.get("ensure_multiple_of", 32)
        self._pixels = pixels

    @torch.inference_mode()
    def run(self, colour: np.ndarray, multiple: int) -> tuple[Any, list[int]]:
        """The output, and the width and height of the input: about the image's shape, in whole multiples."""
        sides = np.array(colour.shape[1::-1])
        size = (multiple * np.round(sides * np.sqrt(self._pixels / sides.prod()) / multiple)).astype(int).tolist()
        image = (cv2.resize(colour, size, interpolation=cv2.INTER_AREA) - self._mean) / self._deviation
        return self.model(torch.from_numpy(image).permute(2, 0, 1)[None].to(self._device, self._dtype)), size
