"""A second opinion on the grammar's reading of an English sentence. No grammar knows every way of asking.

A sound reading names things, and leaves none out. Otherwise the sentence is skimmed for the things that it asks for.
If it only tells of things, the language model says whether it wants one of them, or whatever serves it as a need.
"""

import re
from dataclasses import replace

from mavscout.perception.nouns import names_a_thing
from mavscout.perception.vocabulary import PLACES
from mavscout.query.language.grounding import BUILDINGS, Grounder
from mavscout.query.language.lexicon import load_lexicon
from mavscout.query.language.parser import normalised
from mavscout.query.language.request import Request, Target
from mavscout.query.language.scanner import Scanner
from mavscout.query.language.skimming import Skimmed
from mavscout.query.language.taxonomy import singular

_LEAST_WORDS = 3
"""A shorter text is a name, however odd."""
_OF_A_CLAUSE = {"subject", "copula", "relative", "speaker", "find", "auxiliary"}
_WITHIN = "of", "on", "from", "against"
"""After these a determiner does not end a name: "picture on the wall"."""
_SET_ASIDE = "unsupported", "prohibition", "aside", "not"
"""What the grammar leaves out after these words, it leaves out knowingly."""


def reviewed(request: Request, text: str, grounder: Grounder) -> Request:
    words = re.findall(r"[\w'-]+", text)
    is_english = "".join(words).isascii() and any(word.lower() in load_lexicon("en").roles for word in words)
    if request.caption or not is_english or len(words) < _LEAST_WORDS:
        return request
    targets = [target for step in request.steps for target in step]
    uses = [target for target in targets if target.is_purpose]
    skimmed = Skimmed(text, _is_thing)
    is_whole = not skimmed.has_order and not any(map(_hides_a_thing, request.ignored))
    is_whole &= all(_is_sound(target, grounder) for target in targets)
    is_whole &= len(targets) == 1 or not uses or all(each.is_asked for each in skimmed.mentions)
    if is_whole and all(map(_asks_for_a_use, uses)):
        return request
    if any(map(_asks_for_a_use, uses)) or (text.lower().startswith("what") and _scanner(text).peek("use_frame")):
        return _as_need(request, text)
    if not skimmed.mentions and not uses:
        skimmed = Skimmed(text, lambda word: _is_thing(word) or _may_be_thing(word, text, grounder))
    if skimmed.mentions and (skimmed.asks or all(each.is_asked for each in skimmed.mentions)):
        asked = [each for each in skimmed.mentions if each.is_asked or skimmed.has_order]
        return skimmed.request(asked or skimmed.mentions[-1:])
    if uses == targets and is_whole:
        return request
    named = {skimmed.request([each]).steps[0][0].phrase: each for each in skimmed.mentions}
    name = grounder.wanted(text, list(named)) if named else None
    return _as_need(request, text) if name is None else skimmed.request([named[name]])


def _as_need(request: Request, text: str) -> Request:
    """All of its words bear on what is needed."""
    return replace(request, steps=((Target(text, is_purpose=True),),), ignored=())


def _is_thing(words: str) -> bool:
    name = singular(words.lower())
    return (names_a_thing(name) or name in PLACES) and name not in (*BUILDINGS, "place")


def _may_be_thing(word: str, text: str, grounder: Grounder) -> bool:
    """For a word that the dictionary lacks. Each costs a pass of the text tower, so it must follow a determiner."""
    before = re.search(rf"(\w+) (?:\w+ )?{re.escape(word)}\b", text.lower())
    near = before[0].split()[:-1] if before and " " not in word else []
    return any(each in load_lexicon("en").entries["determiner"] for each in near) and grounder.names_something(word)


def _hides_a_thing(part: str) -> bool:
    return not _scanner(part).peek(*_SET_ASIDE) and bool(Skimmed(part, _is_thing).mentions)


def _asks_for_a_use(use: Target) -> bool:
    """As "something to" and "where can I" do. A wish or a remark may only give the reason for asking."""
    words = _scanner(use.phrase)
    words.skip("determiner")
    if words.peek("use_frame"):
        return use.phrase.lower().startswith(("wh", "how"))
    return bool(words.peek("something", "light_noun"))


def _is_sound(target: Target, grounder: Grounder, is_part: bool = False) -> bool:
    """A name has no word of a clause and no second noun phrase. It ends in a thing, unless it only describes one."""
    anchors = ((anchor, each.kind == "with") for each in target.relations for anchor in each.anchors)
    if not all(_is_sound(anchor, grounder, describes) for anchor, describes in anchors):
        return False
    if target.is_purpose or not target.phrase:
        return target.is_purpose or target.count is None
    if _is_thing(target.phrase):
        return True
    words = target.phrase.lower().split()
    roles = [load_lexicon("en").roles.get(word, set()) for word in words]
    runs_on = any("determiner" in own and before not in _WITHIN for before, own in zip(words, roles[1:], strict=False))
    is_clause = any(own & _OF_A_CLAUSE for own in roles) or "particle" in roles[-1]
    return not runs_on and not is_clause and (is_part or grounder.names_something(target.phrase))


def _scanner(text: str) -> Scanner:
    return Scanner(normalised(text), load_lexicon("en"))
