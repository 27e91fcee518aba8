"""What a phrase or a picture means to the model. No cosine suits every phrase, so it competes with common nouns."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit

from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.nouns import nouns
from mavscout.perception.oracle import OracleEncoder
from mavscout.perception.vocabulary import PLACES, embed_nouns, embed_places, odds_of
from mavscout.query.language.grounding import Grounder
from mavscout.query.language.taxonomy import singular

_RIVALS = 100
"""A similarity is the probability against this many nouns of the mean odds."""
_SYNONYM = 0.7, 0.9
"""From the first cosine on, a noun is no rival of a phrase, and at the second it is another word for it. What all
nouns share is taken out first."""
_SURE = 0.8
"""An alternative of this weight brings its own synonyms and kinds."""
_WEIGHT_POWER = 2.0
"""An alternative's odds are multiplied by its weight to this power."""
_ALIKE, _ALIKE_SPREAD = 0.72, 0.03
"""The cosine between pictures of like things."""
_BELONGS = 0.15, 0.35
"""Over this range of likeness, a thing comes to belong in a kind of room."""


@dataclass(frozen=True, eq=False)
class Concept:
    """One kind of thing or room, as alternative text embeddings. Methods take (n, dimensions) unit embeddings."""

    name: str
    encoder: Encoder
    texts: np.ndarray
    """(alternatives, dimensions), the likeliest first."""
    weights: np.ndarray = field(default_factory=lambda: np.ones(1))
    allies: dict[int, float] = field(default_factory=dict)
    """The nouns that are no rivals, by their rows, each with how far it speaks for the concept."""
    is_room: bool = False
    genus: np.ndarray | None = None
    """For a phrase with attributes, the embedding of its bare noun."""
    picture: np.ndarray | None = None
    """The embedding of the picture that it was made from."""
    is_use: bool = False
    """Whether its alternatives are different things, which serve a use more or less well."""
    fallback: Concept | None = None
    """What else the phrase may mean, where a map has nothing of this: the room for a use, a closet that is no room."""

    @property
    def has_attributes(self) -> bool:
        return self.genus is not None or self.picture is not None

    def odds(self, embeddings: np.ndarray) -> np.ndarray:
        return odds_of(embeddings, self.texts, self.encoder) @ self.weights**_WEIGHT_POWER

    def margin(self, embeddings: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        """The log-odds against the other nouns. `totals` are the embeddings' `noun_odds`, if they are at hand."""
        totals = noun_odds(embeddings, self.encoder) if totals is None else totals
        allied = odds_of(embeddings, embed_nouns(self.encoder)[list(self.allies)], self.encoder)
        own = np.maximum(self.odds(embeddings), allied @ np.array(list(self.allies.values())))
        return np.asarray(np.log(own / np.maximum(totals - allied.sum(1), 1e-4 * totals)))

    def advantage(self, embeddings: np.ndarray) -> np.ndarray:
        """The log-odds against the one rival noun that fits best."""
        odds = odds_of(embeddings, embed_nouns(self.encoder), self.encoder)
        return np.asarray(np.log(self.odds(embeddings) / np.delete(odds, list(self.allies), axis=1).max(1)))

    def similarity(self, embeddings: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        """From 0 to 1."""
        return np.asarray(expit(self.margin(embeddings, totals) + np.log(len(nouns()) / _RIVALS)))

    def lead(self, embeddings: np.ndarray) -> np.ndarray:
        """Its logit, less that of the mean noun. A blur has a small one even where no noun fits it better."""
        mean = embed_nouns(self.encoder).mean(0)
        return np.asarray(np.log(self.odds(embeddings)) - self.encoder.sharpness * embeddings @ mean)

    def fits(self, embeddings: np.ndarray) -> np.ndarray:
        """The probability that crops which show its kind of thing also have its attributes, use or looks."""
        if self.picture is not None:
            return np.asarray(expit((embeddings @ self.picture - _ALIKE) / _ALIKE_SPREAD))
        if self.is_use:
            odds = odds_of(embeddings, self.texts, self.encoder)
            return np.asarray(odds @ self.weights / odds.sum(1))
        if self.genus is None:
            return np.ones(len(embeddings))
        return np.asarray(expit(self.encoder.sharpness * embeddings @ (self.texts[0] - self.genus) + 2))

    @cached_property
    def rooms(self) -> np.ndarray:
        """(2, places): how well each kind of room suits it, and 1 for each. Both are 0 if none does in particular."""
        places = embed_places(self.encoder)[: len(PLACES)]
        common = (embed_nouns(self.encoder).mean(0) + places.mean(0)) / 2
        fits = unit(places - common) @ unit(self.texts[0] - common)
        sureness = np.interp(fits.max(), _BELONGS, (0, 1))
        return np.asarray(sureness * np.stack([(fits.clip(0) / max(fits.max(), 1e-6)) ** 4, np.ones(len(places))]))


def noun_odds(embeddings: np.ndarray, encoder: Encoder) -> np.ndarray:
    """(n,): summed over all nouns. No query changes them, so they can be kept."""
    return np.asarray(odds_of(embeddings, embed_nouns(encoder), encoder).sum(1))


@lru_cache(maxsize=2)
def grounder_of(encoder: Encoder) -> Grounder:
    return Grounder(encoder)


@lru_cache(maxsize=256)
def concept_of(phrase: str, is_purpose: bool, encoder: Encoder, caption: str = "") -> Concept:
    """With its translations, its kinds, and for a use the things that serve it."""
    plain = " ".join(phrase.replace("_", " ").lower().split())
    if isinstance(encoder, OracleEncoder):  # it knows labels, and nothing of what they mean
        names = list(dict.fromkeys([singular(plain), phrase]))
        allies = {row: 0.0 for row, noun in enumerate(nouns()) if noun in (plain, *names)}
        return Concept(phrase, encoder, encoder.encode_texts(names), np.ones(len(names)), allies, names[0] in PLACES)
    grounder = grounder_of(encoder)
    meaning = grounder.meaning(phrase, is_purpose, caption)
    texts = np.array([grounder.embed(name) for name in meaning.phrases])
    weights = np.array(list(meaning.phrases.values()))
    sure = [name for name, weight in meaning.phrases.items() if weight > _SURE]
    allies = _allies([name for name in sure if name in nouns()] or sure, encoder)
    if is_purpose:  # whatever serves it has synonyms, which must not be its rivals
        allies = dict.fromkeys(_allies(list(meaning.phrases), encoder), 0.0) | allies
    allies |= {row: 0.0 for row, noun in enumerate(nouns()) if noun in meaning.phrases}
    genus = None
    if meaning.genus and (plain.endswith(f" {meaning.genus}") or nouns().index(meaning.genus) not in allies):
        genus = grounder.embed(meaning.genus)
        allies = dict.fromkeys(allies | _allies([meaning.genus], encoder), 0.0)  # any bed is not a green bed
    is_room = meaning.is_room or singular(plain) in PLACES
    concept = Concept(phrase, encoder, texts, weights, allies, is_room, genus, is_use=is_purpose)
    if meaning.room is not None:
        return replace(concept, fallback=replace(concept_of(meaning.room, False, encoder), name=phrase, fallback=None))
    return replace(concept, fallback=replace(concept, is_room=False)) if meaning.may_be_thing else concept


@lru_cache(maxsize=256)
def literal_concept(phrase: str, encoder: Encoder) -> Concept:
    """The phrase's own embedding and no more, as in FindAnything."""
    return Concept(phrase, encoder, encoder.encode_texts([phrase]))


def picture_concept(picture: np.ndarray, encoder: Encoder) -> Concept:
    """All pictures are much alike to the model, so a picture searches through the nouns that fit it."""
    embedding = encoder.encode_pictures([picture])[0]
    odds = odds_of(embedding[None], embed_nouns(encoder), encoder)[0]
    text = unit((odds / odds.max()) ** 2 @ embed_nouns(encoder)).astype(np.float32)[None]
    allies = dict.fromkeys(np.flatnonzero(odds > odds.max() / 3).tolist(), 0.0)
    return Concept("picture", encoder, text, allies=allies, picture=embedding)


def _allies(names: list[str], encoder: Encoder) -> dict[int, float]:
    """Their synonyms, and their kinds: a folding chair is a chair."""
    embeddings = embed_nouns(encoder)
    common = embeddings.mean(0)
    texts = np.array([grounder_of(encoder).embed(name) for name in names])
    cosines = (unit(embeddings - common) @ unit(texts - common).T).max(1)
    synonyms = {
        int(row): float(np.interp(cosines[row], _SYNONYM, (0, 1))) for row in np.flatnonzero(cosines > _SYNONYM[0])
    }
    return synonyms | {row: 1.0 for row, noun in enumerate(nouns()) if noun.rpartition(" ")[2] in names}
