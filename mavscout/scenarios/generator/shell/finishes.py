"""What a building's floors, walls and doors are covered with."""

from typing import NamedTuple

from numpy.random import Generator

from mavscout.scenarios.generator.modelling import materials, textures
from mavscout.scenarios.scene import Material


class Finish(NamedTuple):
    floor: Material
    wall: Material
    ceiling: Material
    joinery: Material
    """Of doors and stair treads."""


def draw_finishes(rng: Generator, kind: str, labels: list[str]) -> list[Finish]:
    """One for each room label, with the floor and the joinery in keeping across the building."""
    home = kind == "home"
    floor = materials.floorboards(rng) if rng.random() < (0.9 if home else 0.2) else materials.carpet(rng)
    ceiling = materials.paint("f4f3ef", None if home else textures.tiles(2, 2))
    usual = Finish(floor, materials.plaster(rng), ceiling, materials.wood(rng))

    def finish_of(label: str) -> Finish:
        match label:
            case "bathroom":
                return usual._replace(floor=materials.floor_tiles(rng), wall=materials.wall_tiles(rng))
            case "kitchen":
                return usual._replace(floor=materials.floor_tiles(rng))
            case "bedroom":
                return usual._replace(
                    floor=materials.pick(rng, [floor, materials.carpet(rng)]), wall=materials.plaster(rng)
                )
            case "corridor" | "stairwell":
                return usual
        return usual._replace(wall=materials.plaster(rng))

    return [finish_of(label) for label in labels]
