"""General words that a query competes with. They describe no scene in particular."""

from functools import lru_cache

import numpy as np

from mavscout.core.words import label_of
from mavscout.perception.encoder import Encoder

_THINGS = """
object, things, stuff, texture, wall, floor, ceiling, wooden floor, tiled floor, tiled wall, brick wall, carpet, rug,
door, door frame, window, curtain, blinds, stairs, railing, column, beam, pipe, radiator, air vent, light switch, bed,
bunk bed, pillow, crib, sofa, armchair, chair, office chair, stool, bench, table, coffee table, desk, bedside table,
wardrobe, chest of drawers, cabinet, kitchen cabinet, countertop, shelf, bookcase, locker, fireplace, piano, toilet,
sink, bathtub, shower, faucet, towel, mirror, refrigerator, stove, oven, microwave, dishwasher, range hood,
washing machine, coffee machine, kettle, water cooler, vending machine, fan, lamp, ceiling light, television, monitor,
laptop, keyboard, computer mouse, printer, telephone, speaker, whiteboard, picture, poster, clock, sign, exit sign,
fire extinguisher, plant, flowers, vase, book, paper, box, basket, trash can, bag, clothes, shoes, toy, ball, bottle,
cup, plate, pot, food, tool, ladder, cable, bicycle, person, tree, grass, road, sky, building, fence
"""
_PLACES = """
bathroom, bedroom, kitchen, living room, dining room, office, meeting room, classroom, laboratory, library, lobby,
corridor, stairwell, closet, laundry room, storage room, garage, attic, basement, workshop, warehouse, gym, balcony,
garden, street, empty room
"""
_BLANKS = "blank wall, ceiling, floor, door, window, texture, furniture"


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


THINGS = _words(_THINGS)
PLACES = _words(_PLACES)
BLANKS = _words(_BLANKS)
"""What tells of no place at all."""
WORDS = THINGS + PLACES + BLANKS
_COMPOUNDS = {"armchair": "chair", "bathtub": "tub", "whiteboard": "board", "telephone": "phone"}


def is_kind_of(word: str, query: str) -> bool:
    """Whether a word of the vocabulary ends in the query, as "office chair" does in "chair"."""
    return label_of(word).endswith(f"_{label_of(query)}") or _COMPOUNDS.get(word) == label_of(query)


@lru_cache(maxsize=2)
def embed_vocabulary(encoder: Encoder) -> np.ndarray:
    """A row for each of `WORDS`."""
    return encoder.encode_texts(WORDS)


def word_odds(embeddings: np.ndarray, encoder: Encoder) -> np.ndarray:
    """(n, words): e to the logit of each word, for unit embeddings. No query changes them, so they can be kept."""
    return odds_of(encoder.sharpness * (embeddings @ embed_vocabulary(encoder).T))


def odds_of(logits: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(logits, 80), dtype=np.float32)
