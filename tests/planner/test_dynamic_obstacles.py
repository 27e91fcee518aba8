import numpy as np

from mavscout.mapping.volumes.grid import FREE, OCCUPIED
from mavscout.planner.pilot.dynamic_obstacles import DynamicObstacles
from tests.views import mapped, tour, two_rooms, view

HEAD_LEGS_AND_WALL = np.array([[2.01, 1.5, 1.65], [2.01, 1.5, 0.7], [2.99, 0.5, 1.2]])


def test_a_person_is_taken_to_stand_on_the_floor_and_can_be_forgotten_and_the_map_is_left_alone():
    mapper = mapped(4 * tour(two_rooms(), (0.6, 1.5, 1.2)), "none")
    layer = DynamicObstacles(mapper.map)

    def states(grid):
        grid.update()
        return grid.state_at(HEAD_LEGS_AND_WALL).tolist()

    mapper.integrate(view(two_rooms(person=((2, 1.3, 0), (2.3, 1.7, 1.75))), (1.5, 1.5, 1.9), time=50))
    revision, clock = mapper.map.revision, mapper.map.volume.clock
    layer.update()
    assert states(layer.grid) == [OCCUPIED, OCCUPIED, OCCUPIED]
    layer.forget()
    assert states(layer.grid) == [FREE, FREE, OCCUPIED]
    assert states(mapper.map.grid) == [OCCUPIED, FREE, OCCUPIED]
    assert (mapper.map.revision, mapper.map.volume.clock) == (revision, clock)
