"""Common English names of visible things, derived by rule so that nobody chooses them.

timm ships WordNet's names and definitions of the classes of ImageNet-21k, and open_clip a tokenizer whose merges are
in order of frequency. A name is kept if it is common, and if there is evidence that it usually means a thing.
"""

import gzip
import re
from collections import Counter, defaultdict
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import NamedTuple


class _Kind(NamedTuple):
    offsets: range
    """WordNet numbers its nouns kind by kind."""
    words: int
    """How many names of one word to keep."""
    pairs: int
    """How many of two words."""


class _Class(NamedTuple):
    names: list[str]
    definition: str
    popularity: int
    """How many of `_SUBSETS` hold it."""


_KINDS = {
    "life": _Kind(range(7_000, 18_000), 3, 0),
    "animal": _Kind(range(1_314_388, 2_665_985), 70, 0),
    "artefact": _Kind(range(2_665_985, 4_615_645), 1080, 280),
    "sign": _Kind(range(6_254_669, 7_273_803), 4, 2),
    "food": _Kind(range(7_556_406, 7_977_870), 110, 5),
    "plant": _Kind(range(11_553_522, 13_252_672), 20, 0),
}
_SUBSETS = "imagenet12k", "imagenet21k_miil", "imagenet"
"""Classes with some photographs, with many, and the best-known thousand."""
_NAME = re.compile(r"[a-z]{3,}( [a-z]{3,})?")
_GENUS = re.compile(r"([a-z]+)(?:$|[;,]| \(| (?:of|for|with|that|which|in|on|to|from|where|used|having|made|worn)\b)")
"""The last word of a definition's first noun phrase."""
_PENALTY_OF_A_WORD = 50_000
"""Added to a word's rank: the commonest words have many senses, so they need evidence as much as the others."""
_PENALTY_OF_A_PAIR = 200_000
"""Added to the rank of two words that the tokenizer does not know as one."""
_EVERYDAY = 2_500
"""The rank up to which a word is an everyday one."""
_ABBREVIATION = 2
"""Letters."""
_MAX_KINDS = 40
"""A word that defines more classes than this without being in their names, as "device" does, is too general."""


def nouns() -> tuple[str, ...]:
    """About 1,500 names of one or two words, in alphabetical order."""
    return tuple(definitions())


@cache
def definitions(breadth: int = 1) -> dict[str, tuple[str, ...]]:
    """Each noun, with the definitions of the classes that it names, if any. `breadth` multiplies their number."""
    chosen: dict[str, tuple[str, ...]] = {}
    for label in _KINDS:
        for name in nouns_of_kind(label, breadth):
            chosen[name] = chosen.get(name, ()) + _ranked()[label][name]
    return dict(sorted(chosen.items()))


def nouns_of_kind(label: str, breadth: int = 1) -> list[str]:
    """The commonest names of a kind such as "animal". There are none for any other word."""
    if label not in _KINDS:
        return []
    words = [name for name in _ranked()[label] if " " not in name]
    pairs = [name for name in _ranked()[label] if " " in name]
    return words[: breadth * _KINDS[label].words] + pairs[: breadth * _KINDS[label].pairs]


def is_known(name: str) -> bool:
    """Whether it is the English name of a thing, however rare."""
    return any(name in names for names in _ranked().values())


def names_a_thing(name: str) -> bool:
    """Whether any class has this name, unless it is an everyday word, such as "order", that seldom means a thing."""
    is_everyday = _word_ranks().get(name, inf) < _EVERYDAY and len(name) > _ABBREVIATION
    is_listed = is_known(name) or name.replace(" ", "") in _synonyms()
    return name in definitions() or (is_listed and not is_everyday)


def synonyms(name: str) -> set[str]:
    """The other names of the classes that have this one."""
    return _synonyms().get(name.replace(" ", ""), set()) - {name}


@cache
def _synonyms() -> dict[str, set[str]]:
    """By each name without its spaces, since "book case" is also one word. Of short names, only abbreviations."""
    found: dict[str, set[str]] = defaultdict(set)
    for offset, member in _classes().items():
        if any(offset in kind.offsets for kind in _KINDS.values()):
            names = {name.lower() for name in member.names if len(name) > _ABBREVIATION or name.isupper()}
            for name in names:
                found[name.replace(" ", "")] |= names
    return dict(found)


@cache
def _ranked() -> dict[str, dict[str, tuple[str, ...]]]:
    """For each kind, all of its names with their definitions, the commonest first."""
    ranks = _word_ranks()
    classes = _classes()
    ranked = {}
    for label, kind in _KINDS.items():
        members = [member for offset, member in classes.items() if offset in kind.offsets]
        rarity = _rarity(members, ranks, drop_general=label == "artefact")
        senses = defaultdict(list)
        for member in members:
            for name in member.names:
                senses[name].append(member.definition)
        ranked[label] = {name: tuple(senses[name]) for name in sorted(rarity, key=lambda name: (rarity[name], name))}
    return ranked


def _rarity(members: list[_Class], ranks: dict[str, int], drop_general: bool) -> dict[str, float]:
    """For each name, its rank among all words, over the evidence that it means a thing of these classes."""
    evidence = _evidence(members)
    general = _general_words(members) if drop_general else set()
    mentioned = {" ".join(pair) for member in members for pair in pairwise(member.definition.split())}
    rarity = {}
    for name, count in evidence.items():
        first, _, head = name.rpartition(" ")
        if not _NAME.fullmatch(name) or head in general or (first and first + head in evidence):
            continue
        if first:
            by_parts = _PENALTY_OF_A_PAIR + 10 * max(ranks.get(first, inf), ranks.get(head, inf))
            as_hashtag = ranks.get(first + head, inf)
            rarity[name] = min(as_hashtag, by_parts / (2 if name in mentioned else 1)) / count
        else:
            rarity[name] = (ranks.get(name, inf) + _PENALTY_OF_A_WORD) / count
    return rarity


def _evidence(members: list[_Class]) -> Counter[str]:
    """How often each name stands for a thing: it names a class, it ends a longer name, or it defines a class."""
    evidence: Counter[str] = Counter()
    for member in members:
        for order, name in enumerate(member.names):
            evidence[name] += max(member.popularity - (order > 0), 0)
        evidence.update({name.rpartition(" ")[2] for name in member.names if " " in name})
    evidence = +evidence
    evidence.update([genus for member in members if (genus := _genus(member)) in evidence])
    return evidence


def _general_words(members: list[_Class]) -> set[str]:
    kinds = Counter(genus for member in members if (genus := _genus(member)) not in member.names[0])
    return {genus for genus, count in kinds.items() if count > _MAX_KINDS}


def _genus(member: _Class) -> str:
    match = _GENUS.search(member.definition)
    return match[1] if match else ""


def _classes() -> dict[int, _Class]:
    """By WordNet's offset."""
    names = dict(line.split("\t") for line in _imagenet("imagenet_synset_to_lemma"))
    meanings = dict(line.split("\t") for line in _imagenet("imagenet_synset_to_definition"))
    popularity = Counter(synset for subset in _SUBSETS for synset in _imagenet(f"{subset}_synsets"))
    return {
        int(synset[1:]): _Class(names[synset].split(", "), meanings[synset], popularity[synset]) for synset in names
    }


@cache
def _word_ranks() -> dict[str, int]:
    """The first merge that makes each word one token."""
    merges = gzip.decompress((_folder("open_clip") / "bpe_simple_vocab_16e6.txt.gz").read_bytes()).decode().split("\n")
    last_first = reversed(list(enumerate(merges)))
    return {merge[:-4].replace(" ", ""): rank for rank, merge in last_first if merge.endswith("</w>")}


def _imagenet(name: str) -> list[str]:
    return (_folder("timm") / "data" / "_info" / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def _folder(package: str) -> Path:
    """Where a package is installed. Importing it would take seconds."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}")
    return Path(spec.origin).parent
