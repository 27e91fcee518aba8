"""Reads a request in whichever language accounts for most of it."""

import re
import unicodedata
from dataclasses import replace
from functools import cache

from mavscout.perception.nouns import is_known
from mavscout.query.language.chinese import is_chinese, parse_chinese
from mavscout.query.language.clauses import ClauseReader
from mavscout.query.language.lexicon import load_lexicon
from mavscout.query.language.request import Request, Target

_EUROPEAN = "en", "de", "fr", "es", "it", "pt", "nl", "ru"
_SPELLINGS = {
    r"->|\u2192": " then ",
    r"^\s*1[.)] (?=.* 2[.)] )": "",
    r"(?<=[^\W\d]),? [2-9][.)] (?=\w)": " then ",
    r"[\u2018\u2019`\u00b4]": "'",
    r"[\"\u201c-\u201e\u00ab\u00bb\u300c\u300d\u00bf\u00a1*]|(?<!\w)'|'(?!\w)": " ",
    r"[!?;\u3002\n]+|\.{2,}|(?<!\d)\.(?!\w)|\.\s*$": " . ",
    r"(?<!\d),|,(?!\d)|[:()\u3001\u2013\u2014]| - ": " , ",
    r"(?i)\bnon-": "non ",
}
_WORD = re.compile(r"[^\W\d]+")
_DISTANCE = re.compile(
    r"\b((within|less than|under|at most) )?"
    r"(?P<length>\d+([.,]\d+)? ?(c?m|metres?|meters?|ft|f[eo]{2}t)) (away )?(of|from)\b",
    re.IGNORECASE,
)
"""It is read as "near"."""


def parse(text: str) -> Request:
    """What `text` asks for. A lone word, or a text in an unknown language, is the phrase of a single target."""
    distances = tuple(f"the distance {match['length']}" for match in _DISTANCE.finditer(text))
    request = _parse(normalised(_DISTANCE.sub("near", text)))
    return replace(request, ignored=request.ignored + distances)


def parse_english(text: str) -> Request:
    return ClauseReader(normalised(text), load_lexicon("en")).request()


def _parse(text: str) -> Request:
    if is_chinese(text):
        return parse_chinese(text)
    whole = text.replace(" ,", ",").replace(" .", ".")
    best = Request(((Target(whole),),) if whole else ())
    if not re.search(r"[ ']", text):
        return best
    most = False, 0
    for language in _EUROPEAN:
        lexicon = load_lexicon(language)
        if lexicon.can_spell(text) and not (language != "en" and _is_more_english(text, language)):
            reader = ClauseReader(text, lexicon)
            request = reader.request()
            merit = reader.states_a_need(), reader.words.recognised
            if merit > most and reader.is_credible(request):
                best = replace(request, caption=lexicon.caption)
                most = merit
    return best


def _is_more_english(text: str, language: str) -> bool:
    """By a count of function words. An English name of a thing counts half, since other languages share many."""
    words = _WORD.findall(text.lower())
    english, other = (sum(word in _function_words(each) for word in words) for each in ("en", language))
    things = sum(map(is_known, words))
    return text.isascii() and english > 0 and (english + things / 2, things) > (other, 0)


@cache
def _function_words(language: str) -> frozenset[str]:
    return frozenset(_WORD.findall(" ".join(load_lexicon(language).roles)))


def normalised(text: str) -> str:
    """With commas and full stops as the only punctuation, and single spaces around them."""
    text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split()).strip(" ,.")
