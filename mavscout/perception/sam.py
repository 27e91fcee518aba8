"""Proposals from SAM 2.1, prompted on a grid of points, as in the paper's recipe."""

import numpy as np
import torch
from transformers import Sam2Model, Sam2Processor

from mavscout.core.frame import Frame
from mavscout.perception.runtime import loading, prepare_torch

_LEAST_QUALITY, _LEAST_STABILITY = 0.7, 0.85
_SAME = 0.7
"""Of two masks with this IoU, only the better is kept."""
_PROMPTS_AT_ONCE = 12


class SamSegmenter:
    def __init__(self, name: str, prompts: int) -> None:
        self._device, self._dtype = prepare_torch()
        with loading(name):
            self._processor = Sam2Processor.from_pretrained(name)
            self._model = Sam2Model.from_pretrained(name, dtype=self._dtype).eval()
        torch.nn.Module.to(self._model, self._device)
        self._grid = (np.indices((prompts, prompts)).reshape(2, -1).T + 0.5) / prompts

    @torch.inference_mode()
    def segment(self, frame: Frame, step: int) -> np.ndarray:
        camera = frame.camera.strided(step)
        points = self._grid * (frame.camera.width, frame.camera.height)
        inputs = self._processor(frame.colour, input_points=[points[:, None].tolist()], return_tensors="pt")
        image = self._model.get_image_embeddings(inputs["pixel_values"].to(self._device, self._dtype))
        answers = [
            self._model(image_embeddings=image, input_points=prompts.to(self._device), multimask_output=True)
            for prompts in inputs["input_points"].split(_PROMPTS_AT_ONCE, dim=1)
        ]
        logits = torch.cat([answer.pred_masks[0].flatten(0, 1) for answer in answers]).float()
        logits = torch.nn.functional.interpolate(logits[None], (camera.height, camera.width), mode="bilinear")[0]
        qualities = torch.cat([answer.iou_scores.flatten() for answer in answers]).float()
        return flatten_masks(logits.cpu().numpy(), qualities.cpu().numpy())


def flatten_masks(logits: np.ndarray, qualities: np.ndarray) -> np.ndarray:
    """One image from (n, height, width) overlapping masks: the sound and distinct ones, the smallest on top."""
    stabilities = (logits > 1).sum((1, 2)) / np.maximum((logits > -1).sum((1, 2)), 1)
    order = np.argsort(-qualities, kind="stable")
    masks = logits[order[(qualities[order] >= _LEAST_QUALITY) & (stabilities[order] >= _LEAST_STABILITY)]] > 0
    flat = masks.reshape(len(masks), logits[0].size).astype(np.float32)
    shared, sizes = flat @ flat.T, flat.sum(1)
    kept: list[int] = []
    for index in range(len(masks)):
        if (shared[index, kept] < _SAME * (sizes[index] + sizes[kept] - shared[index, kept])).all():
            kept.append(index)
    proposals = np.zeros(logits.shape[1:], np.int32)
    for number, index in enumerate(sorted(kept, key=lambda index: -sizes[index]), 1):
        proposals[masks[index]] = number
    return proposals
