"""Shapes whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest

from mavscout.core.camera import Camera
from mavscout.core.mesh import Mesh
from mavscout.evaluation.comparison import Change, Comparison
from mavscout.evaluation.config import EvaluationConfig
from mavscout.evaluation.finds import score_finds
from mavscout.evaluation.metrics import match_findings, mean_time_to_map, time_to
from mavscout.evaluation.observable import observable
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.semantics import label_score, score_findings, score_labels
from mavscout.evaluation.truth import Truth
from mavscout.scenarios.reachable import Reachable
from tests.scenarios.buildings import box, scene_of, shell
from tests.views import CAMERA, mapped, tour, two_rooms

NONE = np.zeros((0, 3))
BEDS = {"bed1": ((0.2, 0.2, 0), (2.0, 1.1, 0.5)), "bed2": ((4.2, 0.2, 0), (5.8, 1.2, 0.5))}


def truth_of(scene, start=(1.5, 1.5, 1.2)):
    config = EvaluationConfig(scene_samples=8000, target_samples=2000)
    return Truth(scene, Reachable(scene, start, 0.25), CAMERA, config)


def score(truth, mesh, target=None):
    subjects = truth.target(target) if target else [truth.whole]
    comparison = Comparison(truth, subjects)
    comparison.update(Change.whole(Mesh(np.array(mesh.vertices), np.array(mesh.faces))))
    return comparison.score(subjects)


@pytest.fixture(scope="module")
def cube():
    return truth_of(scene_of(wall=shell((4, 4, 4))))


@pytest.mark.parametrize(("inset", "completeness"), [(0, 1), (0.02, 1), (0.06, 0)])
def test_a_cube_inside_a_cube(cube, inset, completeness):
    assert score(cube, box([inset] * 3, [4 - inset] * 3)) == pytest.approx(
        (completeness, completeness, inset), abs=1e-5
    )


def test_a_missing_face_costs_its_area_less_the_rim_near_the_others(cube):
    assert score(cube, shell((4, 4, 4), ceiling=False)).completeness == pytest.approx(1 - 3.9**2 / 96, abs=0.003)


def test_an_empty_mesh_maps_nothing(cube):
    assert score(cube, Mesh(NONE, np.zeros((0, 3), int))) == (0, 0, None)


def test_a_bloated_mesh_pays_in_rmse_for_its_completeness(cube):
    padded = shell((4, 4, 4)) + box((1, 1, 1), (3, 3, 3))
    assert score(cube, padded).rmse == pytest.approx(np.sqrt(24 / 120), abs=0.005)


def test_what_is_sealed_off_is_not_observable_so_completeness_can_reach_one():
    truth = truth_of(scene_of(wall=shell((4, 4, 4)), attic=box((5, 0, 0), (9, 4, 4))))
    assert score(truth, shell((4, 4, 4)))[:2] == pytest.approx((0.5, 1), abs=1e-3)


def test_observability_is_that_of_trying_every_cell_and_yaw():
    scene = two_rooms(doorway=0.2, table=((0.5, 0.5, 0.3), (2, 2.9, 0.35)))
    camera, reachable = Camera.from_fov(160, 120, np.pi / 2, far=2.5), Reachable(scene, (1.5, 1.5, 1.2), 0.25)
    points, eyes = scene.mesh.sample(1.5, np.random.default_rng(0))[0], reachable.points
    turns = np.linspace(0, np.pi / 4, 20)

    def by_force(point):
        offsets = point - eyes
        depths = np.hypot(offsets[:, 0], offsets[:, 1])[:, None] * np.cos(turns)
        framed = ((depths >= 0.1) & (depths <= 2.5) & (np.abs(offsets[:, 2:]) <= 0.75 * depths)).any(1)
        return scene.rays.visible(eyes[framed], np.tile(point, (framed.sum(), 1))).any()

    found, expected = observable(points, scene, reachable, camera), np.array([by_force(point) for point in points])
    assert not (found & ~expected).any()
    assert found.sum() >= 0.95 * expected.sum()
    assert 0.3 < expected.mean() < 0.9


def test_a_rooms_surfaces_are_its_own():
    scene = two_rooms(doorway=0.0)
    (bathroom,) = truth_of(scene).target("Bathroom")
    assert len(bathroom.points) / bathroom.density == pytest.approx(2 * (2.96 * 3 + 2.96 * 2.4 + 3 * 2.4), rel=0.04)
    assert bathroom.points[:, 0].min() >= 3.01
    assert not bathroom.observable.any()


def test_instances_count_by_their_area():
    truth = truth_of(two_rooms(bed1=((1, 0.3, 0.3), (1.5, 0.8, 0.8)), bed2=((4, 1, 0.5), (5, 2, 1.5))))
    assert score(truth, box((4, 1, 0.5), (5, 2, 1.5)), "bed").completeness == pytest.approx(6 / 7.5, abs=1e-3)


def test_times_from_curves():
    times, shares = np.array([0, 10, 20.0]), np.array([0, 0.5, 0.9])
    assert time_to(0.7, times, shares) == pytest.approx(15)
    assert time_to(0.0, times, shares) == 0
    assert time_to(0.95, times, shares) is None
    assert mean_time_to_map(times, shares, 100) == pytest.approx(7.5 + 3 + 0.1 * 80)


def test_findings_match_instances_one_to_one():
    truth = truth_of(two_rooms(**BEDS))
    findings = np.array([[1, 0.5, 0.5], [1.2, 0.5, 0.5], [5, 1.65, 0.3], [5, 1.75, 0.3], [5, 2, 3.5]])
    assert match_findings(findings, truth.target("bed")).tolist() == [True, False, True, False, False]
    assert match_findings(findings[[0, 4, 3]], truth.target("bathroom")).tolist() == [False, False, True]


def test_curves_kept_up_step_by_step_are_those_of_the_mesh_at_each_time():
    scene = two_rooms(**BEDS, safe=((-3, 0, 0), (-2, 1, 1)))
    truth, mapper = truth_of(scene), mapped([], "none")
    scorer = Scorer(truth, ["bed", "safe", "piano"])
    for frame in tour(scene, (1.5, 2.5, 1.2), (4.5, 2.5, 1.2))[::2]:
        mapper.integrate(frame)
        scorer.update(frame.time, mapper.map.volume)
        mesh = mapper.map.mesh()
        assert scorer.latest["completeness"] == pytest.approx(score(truth, mesh).completeness, abs=1e-3)
        assert scorer.latest["rmse"] == pytest.approx(score(truth, mesh).rmse, rel=0.4)
    _, targets = scorer.finish(18, 100, mesh)
    assert set(scorer.unscored) == {"safe", "piano"}
    assert targets["bed"]["completeness"] == score(truth, mesh, "bed").completeness
    finds = score_finds({0: NONE, 6: np.array([[1, 0.5, 0.5], [3, 2.5, 2]])}, scorer.targets["bed"])
    assert (finds["time_to_find"], finds["false_findings"]) == (6, 1)
    assert 2 < targets["bed"]["time_to_half"] < 8  # both beds show in the first turn


def test_label_scores_of_a_known_confusion():
    found = label_score(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]), ["a", "b", "c"])
    assert found.mean_accuracy == pytest.approx((2 / 3 + 1) / 2)
    assert found.weighted_iou == pytest.approx(0.75 * 2 / 3 + 0.25 / 2)


def test_true_labels_score_high_and_swapped_ones_low_and_only_what_was_seen_counts():
    scene = two_rooms(doorway=0.0, **BEDS)
    mapper = mapped(tour(scene, (1.5, 2.5, 1.2)))
    assert score_labels(mapper.map, mapper.encoder, scene).mean_accuracy > 0.9
    swapped = tuple(replace(thing, label="wall" if thing.label == "bed" else "bed") for thing in scene.instances)
    assert score_labels(mapper.map, mapper.encoder, replace(scene, instances=swapped)).mean_accuracy < 0.1
    found = score_findings(np.array([[1, 0.5, 0.5], [1, 2.5, 2]]), truth_of(scene).target("bed"), mapper.map, scene)
    assert (found.precision, found.recall) == (0.5, 1)
