"""From a target's phrase to the phrases that the image model should score.

The image model's own text tower translates names and tells rooms from things. Uses also need a language model, which is
loaded for the first of them.
"""

import re
import warnings
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np

from mavscout.core.errors import ModelError
from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.nouns import is_known, names_a_thing, nouns, synonyms
from mavscout.perception.vocabulary import PLACES, embed_nouns, embed_places
from mavscout.query.language.chinese import is_chinese
from mavscout.query.language.request import Relation, Target
from mavscout.query.language.taxonomy import direct_kinds, kinds_of_general, singular

if TYPE_CHECKING:
    from mavscout.perception.affordances import Affordances

_EMPTY_WORDS = (
    *("something", "somewhere", "something to use", "where can i"),
    *("etwas", "ein ort", "quelque chose", "un endroit", "algo", "un lugar", "qualcosa", "iets"),
    *("что-нибудь", "место", "东西", "地方"),
)
"""They name nothing, so what a phrase shares with them is its wording, and not its meaning."""
BUILDINGS = "house", "home", "apartment", "flat", "building", "map", "scene"
"""Words for all that was mapped."""
_ROOM_AND_THING = re.compile(rf"({'|'.join(place for place in PLACES if place.endswith('room'))}|kitchen) (.+)")
_SYNONYM = 0.3
"""Below this cosine, two names that the dictionary gives as synonyms are so only in a rare sense."""
_BUILDING = 0.4
"""From this cosine on, a foreign word is one of those, if no other noun is clearly nearer to it."""
_TRANSLATION = 0.65, 0.75
"""Over this range of cosines, the nearest noun goes from a similar thing to the same thing."""
_CAPTIONED = 0.35, 0.6
"""The same for a word under a caption in its own language, which is further from every English one."""
_PLACE = 0.3
"""From this cosine on, a foreign word for a room means the nearest kind of room."""
_THING = 0.45
"""A word with this cosine to some noun names a thing too."""
_AS_LIKELY = 1.5
"""Of what a sentence may ask for, all within this of the best score count."""
_GENUS = 0.6
"""The cosine between a noun and the same noun with attributes."""
_KIND = 0.2
"""Below this cosine with a general name, a noun is a kind of it only in a rare sense."""
_KIND_WEIGHT = 0.9
_ALIKE = 0.45
"""The cosine with a general name's typical kind, above which a noun is taken for one that definitions missed."""
_ALIKE_WEIGHT = 0.6
_ROOM = 0.225
"""The cosine with the direction from furniture to rooms."""
_SURELY_ROOM = 0.28
"""Below this cosine, it may be a thing too."""
_ROOM_BY_NAME = 0.15, 0.12
"""From the first cosine on, it is enough to be this much nearer to a kind of room than to any thing."""
_USES = 10
"""The most things that stand in for a use..."""
_RARE_USES = 3
"""...and how many may be outside `nouns()`. Each costs a pass of the text tower."""
_COSINE_WEIGHT = 7.0, 20.0
"""Beside the language model's log-probability, for a use in English and in another language."""
_FIRST_TOKEN, _LEAST_LIKELY = -2.0, -7.0
"""What is added to the log-probability of a noun's first token for the rest of it, and the floor under that."""
_WINDOW = 5.0
"""A thing this far behind the best is left out, and its weight has fallen to 1 / e."""


@dataclass(frozen=True)
class Meaning:
    phrases: dict[str, float]
    """Alternatives, the best first: a thing that matches any will do. A weight, up to 1, is how surely it does."""
    is_room: bool = False
    genus: str | None = None
    """For a phrase with attributes, the noun without them, if it is in `nouns()`: "chair" for "chaise rouge"."""
    may_be_thing: bool = False
    """Whether a room's name also names a thing, as "closet" does."""
    room: str | None = None
    """For a use, a room that serves it about as well as the things do."""


class Grounder:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._rows = {noun: row for row, noun in enumerate(nouns())}
        self._embeddings = embed_nouns(encoder)
        self._centre = self._embeddings.mean(0)
        self._wording = np.linalg.qr((encoder.encode_texts(_EMPTY_WORDS) - self._centre).T)[0]
        self._nouns = self._without_wording(self._embeddings)
        self._roomward = unit(self._typical(direct_kinds("room")) - self._typical(kinds_of_general("furniture")) / 2)
        self.rooms = self._nouns @ self._roomward > _ROOM
        """Which of `nouns()` name rooms."""
        self._places = self._without_wording(embed_places(encoder)[: len(PLACES)])
        self._encode = lru_cache(maxsize=1024)(self._embed_anew)

    def embed(self, phrase: str) -> np.ndarray:
        """The encoder's embedding, at no cost for a noun or for a phrase that was seen lately."""
        return self._embeddings[self._rows[phrase]] if phrase in self._rows else self._encode(phrase)

    def meaning(self, phrase: str, is_purpose: bool = False, caption: str = "") -> Meaning:
        """An empty phrase, which stands for anything, has no phrases. `caption` is that of a `Request`."""
        phrase = " ".join(phrase.replace("_", " ").lower().split())
        if not phrase:
            return Meaning({})
        if is_purpose:
            return self._of_use(phrase)
        if caption and " " not in phrase:
            return self._of_foreign_word(phrase, caption)
        return self._of_name(singular(phrase))

    def is_building(self, phrase: str) -> bool:
        """Whether it names the whole place."""
        if phrase.lower() in BUILDINGS or is_known(phrase.lower()) or " " in phrase:
            return phrase.lower() in BUILDINGS
        cosines = self._cosines(phrase.lower())
        return any(cosines.get(word, 0) > max(_BUILDING, max(cosines.values()) - 0.05) for word in BUILDINGS)

    def names_something(self, phrase: str) -> bool:
        """Whether an English phrase ends in a thing or a place."""
        name = singular(phrase.lower())
        last = name.rpartition(" ")[2]
        if names_a_thing(name) or names_a_thing(last) or last in (*PLACES, *BUILDINGS):
            return True
        return max(self._cosines(last).values()) > _THING or self._is_room(last)

    def wanted(self, sentence: str, mentioned: list[str]) -> str | None:
        """Which of the things that it mentions it asks for. None if it needs something else."""
        scores = self._scores_for(sentence.lower())
        answers = sorted(scores, key=lambda name: -scores[name])
        embeddings = {name: self._without_wording(self.embed(singular(name))) for name in mentioned}
        for answer in takewhile(lambda name: scores[name] > scores[answers[0]] - _AS_LIKELY, answers):
            meant = self._without_wording(self.embed(answer))
            cosines = {name: embedding @ meant for name, embedding in embeddings.items()}
            if max(cosines.values(), default=0) > _GENUS:
                return max(cosines, key=cosines.__getitem__)
        return None

    def with_rooms(self, target: Target) -> Target:
        """With "of the kitchen" and "on the landing", wherever they name a room, made the relation "in".

        The room of a "bedroom window" is where it usually is, and leaves the name if that would read as a room.
        """
        relations = [self._relation_with_rooms(relation) for relation in target.relations]
        if target.genitive and not target.is_purpose and self.meaning(target.genitive[1]).is_room:
            head, room = target.genitive
            inside = Relation("in", (Target(room),))
            return replace(target, phrase=head, genitive=None, relations=(inside, *relations))
        target = replace(target, relations=tuple(relations))
        compound = _ROOM_AND_THING.fullmatch(target.phrase.lower())
        if compound and not target.is_purpose and not names_a_thing(singular(compound[0])):
            room, thing = compound.groups()
            if not self.meaning(compound[0]).is_room:
                return replace(target, usual_room=room)
            if not self.meaning(thing).is_room:
                return replace(target, phrase=thing, usual_room=room)
        return target

    def _embed_anew(self, phrase: str) -> np.ndarray:
        """Bare Chinese characters may be read as Japanese, with another sense. An article settles the language."""
        wordings = [phrase, f"一个{phrase}"] if is_chinese(phrase) else [phrase]
        return unit(self._encoder.encode_texts(wordings).mean(0))

    def _relation_with_rooms(self, relation: Relation) -> Relation:
        anchors = tuple(self.with_rooms(anchor) for anchor in relation.anchors)
        is_in = relation.kind == "on" and all(self.meaning(anchor.phrase).is_room for anchor in anchors)
        return replace(relation, kind="in" if is_in else relation.kind, anchors=anchors)

    def _of_name(self, name: str) -> Meaning:
        """The name always stands for itself. Others join it only if they are its translation or its kinds."""
        cosines = self._cosines(name)
        nearest = max(cosines, key=cosines.__getitem__)
        last = name.rpartition(" ")[2]
        is_room = self._is_room(name) or (last in PLACES and not is_known(name))
        has_attributes = (" " in name or "的" in name) and not is_room
        phrases = {name: 1.0}
        english = name
        if not is_known(name) and not has_attributes and cosines[nearest] > _TRANSLATION[0]:
            english = nearest
            phrases[english] = float(np.interp(cosines[nearest], _TRANSLATION, (0, 1)))
        # A part of the name, as "glass" is of "looking glass", says less than the name does.
        usual = [each for each in synonyms(name) if cosines.get(each, 0) > _SYNONYM and each not in name]
        if usual and name not in self._rows:
            english = max(usual, key=cosines.__getitem__)
            phrases[english] = 1.0
        if not is_room:
            kinds = self._kinds(english)
            phrases |= {kind: weight * phrases[english] for kind, weight in kinds.items() if kind not in phrases}
        genus = last if last in self._rows else nearest if cosines[nearest] > _GENUS else None
        if not has_attributes or name in self._rows or len(phrases) > 1:
            genus = None
        is_vague = is_room and self._without_wording(self.embed(name)) @ self._roomward < _SURELY_ROOM
        return Meaning(phrases, is_room, genus, may_be_thing=bool(is_vague))

    def _of_foreign_word(self, word: str, caption: str) -> Meaning:
        """An article may be of several languages, so the caption is for a word that is unclear without it."""
        if not is_known(word) and max(self._cosines(word).values()) > _TRANSLATION[1]:
            return self._of_name(word)
        captioned = f"{caption} {word}"
        cosines = self._cosines(captioned)
        english = max(cosines, key=cosines.__getitem__)
        weight = float(np.interp(cosines[english], _CAPTIONED, (0, 1)))
        translated = self._of_name(english)
        places = self._places @ self._without_wording(self.embed(captioned))
        if self._is_room(captioned) and places.max() > _PLACE:
            return Meaning({PLACES[places.argmax()]: 1.0}, is_room=True)
        phrases = {name: weight * own for name, own in translated.phrases.items() if weight}
        if weight == 1 or (weight > 0.5 and translated.is_room):
            return Meaning(phrases | {captioned: 1.0}, translated.is_room)
        return Meaning({captioned: 1.0} | phrases, self._is_room(captioned))

    def _kinds(self, name: str) -> dict[str, float]:
        """The nouns that definitions call kinds of a general name, then those that are much like them all."""
        cosines = self._cosines(name)
        defined = {kind for kind in kinds_of_general(name) if cosines.get(kind, 0) > _KIND}
        if not defined:
            return {}
        likeness = self._nouns @ self._typical(defined)
        alike = [noun for noun, row in self._rows.items() if likeness[row] > _ALIKE and noun not in defined]
        alike = [noun for noun in alike if not self._is_room(noun)]
        ordered = sorted(defined, key=lambda kind: -cosines[kind])
        return dict.fromkeys(ordered, _KIND_WEIGHT) | dict.fromkeys(alike, _ALIKE_WEIGHT)

    def _of_use(self, use: str) -> Meaning:
        """The things that serve it. A room stands for it at once only if no thing comes near."""
        scores = self._scores_for(use)
        # What a use acts on is not what serves it: bread does not cut bread.
        acted_on = {singular(word.strip("?")) for word in use.split()[2:]}
        ranked = sorted(scores.keys() - acted_on, key=lambda name: (-scores[name], name))[: 3 * _USES]
        things = [name for name in ranked if not self._is_room(name)]
        if not things or scores[things[0]] < scores[ranked[0]] - _WINDOW:
            return Meaning({ranked[0]: 1.0}, is_room=True)
        behind = {name: (scores[things[0]] - scores[name]) / _WINDOW for name in things[:_USES]}
        phrases = {name: float(np.exp(-share)) for name, share in behind.items() if share < 1}
        rooms = [name for name in ranked if name in PLACES and scores[name] > scores[things[0]] - _WINDOW]
        return Meaning(phrases, room=next(iter(rooms), None))

    def _scores_for(self, use: str) -> dict[str, float]:
        """The language model knows what things are for. The text tower knows only the topic, but in any language."""
        wanted = self._without_wording(self.embed(use))
        if self._affordances is None:
            return dict(zip(self._rows, (_COSINE_WEIGHT[1] * self._nouns @ wanted).tolist(), strict=True))
        answers = self._affordances.answers(use)
        weight = _COSINE_WEIGHT[not answers.is_english]
        listed = np.maximum(answers.listed + _FIRST_TOKEN, _LEAST_LIKELY) + weight * self._nouns @ wanted
        scores = dict(zip(self._rows, listed.tolist(), strict=True))
        own = sorted(filter(None, answers.own), key=lambda name: -answers.own[name])
        rare = [name for name in own if name not in self._rows][:_RARE_USES]
        for name in [name for name in own if name in self._rows] + rare:
            score = answers.own[name] + weight * float(self._without_wording(self.embed(name)) @ wanted)
            scores[name] = max(score, scores.get(name, score))
        return scores

    @cached_property
    def _affordances(self) -> Affordances | None:
        from mavscout.perception.affordances import Affordances  # importing it takes seconds

        try:
            return Affordances(nouns())
        except ModelError as error:
            warnings.warn(f"uses are understood less well: {error}", stacklevel=2)
            return None

    def _cosines(self, phrase: str) -> dict[str, float]:
        """With each noun."""
        return dict(zip(self._rows, (self._nouns @ self._without_wording(self.embed(phrase))).tolist(), strict=True))

    def _is_room(self, phrase: str) -> bool:
        embedding = self._without_wording(self.embed(phrase))
        roomward = embedding @ self._roomward
        nearer = (self._places @ embedding).max() - (self._nouns @ embedding)[~self.rooms].max()
        return bool(roomward > _ROOM or (roomward > _ROOM_BY_NAME[0] and nearer > _ROOM_BY_NAME[1]))

    def _typical(self, names: set[str]) -> np.ndarray:
        return unit(self._nouns[[row for noun, row in self._rows.items() if noun in names]].mean(0))

    def _without_wording(self, embeddings: np.ndarray) -> np.ndarray:
        centred = embeddings - self._centre
        return unit(centred - centred @ self._wording @ self._wording.T)
