from dataclasses import replace

import numpy as np
import pytest

from mavscout import open_search
from mavscout.mapping.files import save_map
from mavscout.query.findings_log import FindingsLog
from mavscout.query.search import Search
from tests.views import mapped, tour, two_rooms, view

NEAR, FAR = ((0.2, 0.2, 0), (2.0, 1.1, 0.5)), ((4.2, 0.2, 0), (5.8, 1.2, 0.5))
STOPS = (1.5, 2.4, 1.1), (4.2, 2.4, 1.1), (2.2, 2.0, 0.9)


def ask(mapper, text):
    return Search(mapper.map, text).findings()


@pytest.fixture(scope="module")
def mapper():
    return mapped(tour(two_rooms(bed1=NEAR, bed2=FAR), *STOPS), submap_frames=4, submap_keyframes=4)


def test_each_object_is_one_finding_across_submaps(mapper):
    findings = sorted(ask(mapper, "bed"), key=lambda finding: finding.position[0])
    assert len(mapper.map.submaps) > 5
    assert len(findings) == 2
    for finding, corners in zip(findings, (NEAR, FAR), strict=True):
        np.testing.assert_allclose(np.array(finding.box)[:, :2], np.array(corners)[:, :2], atol=0.2)
        assert finding.score > 0.7
        left, top, right, bottom = (finding.view.window * [160, 120, 160, 120]).astype(int)
        red, _, blue = finding.picture[top:bottom, left:right].mean((0, 1))
        assert blue > red + 30


def test_a_room_is_one_finding_inside_it(mapper):
    for label, middle in ("bedroom", 1.5), ("bathroom", 4.5):
        (finding,) = ask(mapper, label)
        assert abs(finding.position[0] - middle) < 1.2


@pytest.mark.parametrize("text", ["elephant", "kitchen"])
def test_nothing_found_is_an_answer(mapper, text):
    assert ask(mapper, text) == []
    assert ask(mapped([]), text) == []


def test_centroids_follow_the_voxels(mapper):
    ids, centroids = mapper.map.centroids(Search(mapper.map, "bed").similarities() > 0.8)
    assert len(ids) >= 2
    assert (centroids[:, 2] < 0.6).all()
    assert (centroids[:, 1] < 1.3).all()


def test_one_bad_view_is_outvoted():
    scene = two_rooms(sofa=FAR)
    frames = [view(scene, (x, 2.5, 1.1), -1.3, x) for x in (4.0, 4.3, 4.6, 4.9, 5.2)]
    names = tuple("bed" if name == "sofa" else name for name in frames[-1].labels.names)
    frames[-1] = replace(frames[-1], labels=replace(frames[-1].labels, names=names))
    assert len(ask(mapped(frames[-1:]), "bed")) == 1
    mapper = mapped(frames, submap_frames=1, submap_keyframes=1)
    assert ask(mapper, "bed") == []
    assert len(ask(mapper, "sofa")) == 1


def test_the_map_follows_an_object_that_is_moved():
    frames = tour(two_rooms(bed=NEAR), *STOPS) + tour(
        two_rooms(bed=FAR), *STOPS, (1.2, 2.6, 0.6), (2.6, 0.7, 0.5), (0.4, 1.8, 0.4), start=200
    )
    mapper = mapped(frames, memory={"enabled": True})
    (finding,) = ask(mapper, "bed")
    assert finding.position[0] > 4
    search = Search(mapper.map, "bed")
    for cells in mapper.map.memory.short_term, mapper.map.memory.long_term:
        hot = cells.points[search.cell_heat(cells) > 0.5]
        assert (hot[:, 0] > 4).sum() > max(10 * (hot[:, 0] < 3).sum(), 10)


def test_a_finding_keeps_the_time_of_its_first_report(mapper):
    first, second = ask(mapper, "bed")
    log = FindingsLog()
    for time, findings in (2, [first]), (4, []), (6, [second, replace(first, position=first.position + 0.1)]):
        log.update(time, findings)
    assert [time for _, time in log.standing] == [6, 2]


def test_findings_show_themselves_in_jupyter_with_their_words_as_text(mapper):
    findings = Search(mapper.map, "<bed>").findings()
    assert findings[0].picture.shape == (120, 160, 3)
    assert findings._repr_html_().count("data:image/jpeg") == 2
    assert "&lt;bed&gt;" in findings._repr_html_()


def test_a_saved_map_is_loaded_once_until_it_changes_and_takes_dotted_keys(mapper, tmp_path):
    save_map(mapper.map, tmp_path / "map.npz")
    strict, usual = open_search(tmp_path, "bed", {"perception.threshold": 1.0}), open_search(tmp_path, "bed")
    assert strict.map.volume is usual.map.volume
    assert (len(strict.findings()), len(usual.findings())) == (0, 2)
    save_map(mapped([]).map, tmp_path / "map.npz")
    assert open_search(tmp_path, "bed").findings() == []
