from dataclasses import replace

import numpy as np
import pytest

from mavscout.env.sensors import DepthNoise, measure_depth
from mavscout.perception import shell
from mavscout.perception.keyframes import KeyframeConfig, KeyframeSelector
from mavscout.perception.regions import measure_regions
from mavscout.perception.sam import flatten_masks
from mavscout.perception.segmenter import GraphSegmenter, SegmenterConfig
from tests.scenarios.buildings import room
from tests.views import CAMERA, two_rooms, view

CRATE = (2, 2, 0), (2.5, 2.5, 0.8)
FRAME = view(room(), (2, 2.4, 1.5))


@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize("grey", [False, True])
def test_proposals_stay_within_objects(noise, grey):
    frame = replace(
        FRAME, depth=measure_depth(FRAME.depth, CAMERA, DepthNoise(enabled=noise), np.random.default_rng(0))
    )
    proposals = GraphSegmenter(SegmenterConfig()).segment(replace(frame, colour=frame.colour * (not grey)), 1)
    overlaps = np.array(
        [np.bincount(proposals[FRAME.labels.instances == n], minlength=proposals.max() + 1) for n in range(4)]
    )
    assert proposals.min() == 1
    assert proposals.max() < 60
    assert overlaps.max(0).sum() / proposals.size > (0.85 if grey else 0.96)


def test_geometry_knows_wall_floor_and_ceiling_from_furniture():
    regions = GraphSegmenter(SegmenterConfig()).segment(FRAME, 1)
    sure = shell.shares(measure_regions(FRAME, regions))[regions]
    np.testing.assert_allclose([sure[60, 130], sure[115, 20], sure[5, 80]], np.eye(3), atol=0.05)
    assert sure[FRAME.labels.instances == 3].mean() < 0.1


def test_a_keyframe_takes_both_motion_and_novelty_and_an_old_view_is_new_once_it_has_changed():
    selector, empty, furnished = KeyframeSelector(KeyframeConfig()), two_rooms(), two_rooms(crate=CRATE)
    shots = [(empty, 0.0, 0), (empty, 0.1, 1), (empty, 2.0, 2), (empty, 0.0, 3), (empty, 0.1, 500)]
    shots += [(furnished, 0.1, 501), (furnished, 0.1, 700), (empty, 0.0, 900)]
    taken = [selector.accepts(view(scene, (0.5, 1.5, 1.2), yaw, time)) for scene, yaw, time in shots]
    assert taken == [1, 0, 1, 0, 0, 1, 0, 1]
    assert not selector.accepts(replace(FRAME, depth=FRAME.depth * np.nan))


def test_overlapping_masks_flatten_with_the_smallest_on_top():
    logits = np.full((4, 10, 10), -9.0)
    logits[0, 2:4, 2:4] = logits[1, :8] = logits[2, :9] = logits[3, 9:] = 9
    proposals = flatten_masks(logits, np.array([0.9, 0.95, 0.9, 0.2]))
    assert (proposals[0, 0], proposals[2, 2], proposals[8, 0], proposals[9, 0]) == (1, 2, 0, 0)
