import numpy as np

from mavscout.mapping.grid import FREE, OCCUPIED
from mavscout.mapping.passers import forget_passers, ground_passers
from tests.views import mapped, tour, two_rooms, view

HEAD, LEGS, WALL = np.array([[2.01, 1.5, 1.65], [2.01, 1.5, 0.7], [2.99, 0.5, 1.2]])[:, None]


def test_a_passer_is_taken_to_stand_on_the_floor_and_can_be_forgotten():
    mapper = mapped(4 * tour(two_rooms(), (0.6, 1.5, 1.2)), "none")
    map, frame = mapper.map, view(two_rooms(person=((2, 1.3, 0), (2.3, 1.7, 1.75))), (1.5, 1.5, 1.9), time=50)
    area = map.mesh().areas.sum()
    mapper.integrate(frame)
    assert [map.grid.state_at(point)[0] for point in (HEAD, LEGS)] == [OCCUPIED, FREE]
    ground_passers(map.volume, frame.camera, frame.T_world_camera)
    assert map.grid.state_at(LEGS)[0] == OCCUPIED
    forget_passers(map.volume)
    assert [map.grid.state_at(point)[0] for point in (HEAD, LEGS, WALL)] == [FREE, FREE, OCCUPIED]
    assert map.mesh().areas.sum() >= area
