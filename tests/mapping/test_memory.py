import numpy as np
import pytest

from mavscout.mapping.config import MemoryConfig
from mavscout.mapping.segments.memory import Memory, Tiles

A, B = np.eye(2, 8, dtype=np.float32)


def look(memory, embedding, side, time=0.0, weight=10.0, height=0.5, floors=(0.0,)):
    """At one cell."""
    point, one = np.array([[1.23, 4.56, height]]), np.zeros(1, int)
    memory.add(Tiles(embedding[None], point, one, np.array([weight]), np.uint8([1 << side]), np.array(floors), time))


@pytest.fixture
def memory():
    return Memory(MemoryConfig(), 8)


def test_promotion_takes_confidence_and_two_sides(memory):
    look(memory, A, 0)
    look(memory, A, 0)
    assert len(memory.long_term.points) == 0
    np.testing.assert_allclose(memory.short_term.points, [[1.25, 4.55, 0]])
    look(memory, A, 3)
    np.testing.assert_allclose(memory.long_term.embeddings, [A])


def test_a_faint_cell_is_not_promoted(memory):
    for side in range(4):
        look(memory, A, side, weight=0.5)
    assert len(memory.long_term.points) == 0


def test_one_contrary_view_changes_nothing_and_many_replace_the_memory(memory):
    for side in range(3):
        look(memory, A, side)
    look(memory, B, 0, weight=3)
    assert memory.long_term.embeddings[0] @ A > 0.99
    for _ in range(8):
        look(memory, B, 1, time=300)
    assert memory.long_term.embeddings[0] @ B > 0.99


def test_each_storey_has_its_own_grid_without_the_ceiling(memory):
    look(memory, A, 0)
    look(memory, B, 0, height=2.3)
    look(memory, B, 0, height=3.2, floors=(2.7,))
    np.testing.assert_allclose(memory.short_term.points[:, 2], [0, 2.7])
    np.testing.assert_allclose(memory.short_term.embeddings, [A, B])


def test_cells_go_on_fading_in_a_new_episode(memory):
    look(memory, A, 0, time=600)
    before = memory.short_term.confidence[0]
    memory.restart_clock()
    look(memory, B, 0, time=120, height=3.2, floors=(2.7,))
    assert memory.short_term.confidence == pytest.approx([before / 2, before])
