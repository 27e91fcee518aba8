"""The generated arenas."""

import numpy as np
import pytest
from scipy import ndimage

from mavscout.scenarios.free_space import clear_cells
from mavscout.scenarios.generator.arenas import ARENAS
from mavscout.scenarios.load import load_scene

CELL = 0.2


@pytest.mark.parametrize("kind", ARENAS)
def test_each_number_gives_its_own_arena_every_time(kind):
    first, again, other = (load_scene(f"{kind}:{number}").mesh.vertices for number in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", [f"{kind}:{number}" for kind in ARENAS for number in (0, 5)])
def test_it_is_sealed_and_a_sphere_reaches_all_of_it(name):
    scene = load_scene(name)
    assert (scene.bounds.size[:2] > 19.5).all() and (scene.bounds.size[:2] < 30).all()
    assert scene.proximity.distance(np.array([scene.start.position]))[0] > 0.9
    clear = clear_cells(scene, scene.bounds, CELL, 0.3)
    regions, _ = ndimage.label(clear)
    places = scene.bounds.low + CELL * (np.argwhere(clear) + 0.5)
    for cabinet in (each for each in scene.instances if each.label == "cabinet"):
        clear[tuple(((places[cabinet.box.contains(places)] - scene.bounds.low) // CELL).astype(int).T)] = False
    start = ((scene.start.position - scene.bounds.low) // CELL).astype(int)
    assert set(regions[clear]) == {regions[tuple(start)]}

    rng = np.random.default_rng(0)
    directions = rng.normal(size=(20_000, 3))
    faces = scene.rays.cast(rng.choice(scene.bounds.low + CELL * (np.argwhere(clear) + 0.5), 20_000), directions).face
    assert (faces >= 0).all()
    assert ((scene.mesh.area_vectors[faces] * directions).sum(1) < 0).all(), "every surface faces the free space"
