"""Reads a request in whichever language accounts for most of it."""

import re
import unicodedata
from dataclasses import replace

from mavscout.query.language.chinese import is_chinese, parse_chinese
from mavscout.query.language.clauses import ClauseReader
from mavscout.query.language.lexicon import load_lexicon
from mavscout.query.language.request import Request, Target

_EUROPEAN = "en", "de", "fr", "es", "it", "pt", "nl", "ru"
_SPELLINGS = {
    r"[\u2018\u2019`\u00b4]": "'",
    r"[\"\u201c-\u201e\u00ab\u00bb\u300c\u300d\u00bf\u00a1*]|(?<!\w)'|'(?!\w)": " ",
    r"[!?;\u3002\n]+|\.{2,}|(?<!\d)\.(?!\w)|\.\s*$": " . ",
    r"(?<!\d),|,(?!\d)|[:()\u3001\u2013\u2014]| - ": " , ",
    r"(?i)\bnon-": "non ",
}
_DISTANCE = re.compile(
    r"\b((within|less than|under|at most) )?"
    r"(?P<length>\d+([.,]\d+)? ?(c?m|metres?|meters?|ft|f[eo]{2}t)) (away )?(of|from)\b",
    re.IGNORECASE,
)
"""It is read as "near"."""


def parse(text: str) -> Request:
    """What `text` asks for. A lone word, or a text in an unknown language, is the phrase of a single target."""
    distances = tuple(f"the distance {match['length']}" for match in _DISTANCE.finditer(text))
    request = _parse(_normalised(_DISTANCE.sub("near", text)))
    return replace(request, ignored=request.ignored + distances)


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
        if lexicon.can_spell(text):
            reader = ClauseReader(text, lexicon)
            request = reader.request()
            merit = reader.states_a_need(), reader.words.recognised
            if merit > most and reader.is_credible(request):
                best = replace(request, caption=lexicon.caption)
                most = merit
    return best


def _normalised(text: str) -> str:
    """With commas and full stops as the only punctuation, and single spaces around them."""
    text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split()).strip(" ,.")
