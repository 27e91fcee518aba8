"""Whole requests in European languages: how clauses open, and how they are joined."""

from dataclasses import replace

from mavscout.query.language.lexicon import Lexicon
from mavscout.query.language.phrases import LINKS, PREPOSITIONS, PhraseReader
from mavscout.query.language.request import Request, Target
from mavscout.query.language.scanner import Scanner
from mavscout.query.language.steps import Clause, assemble

_COMMANDS = {"find", "go", "verb"}
_ASKING = {"frame", "how_many", "what", "use_frame", *_COMMANDS}
_OPENERS = "use_frame", "state", "prohibition", "how_many", "what", "find", "go", "verb", "frame", "polite"
_STARTERS = "determiner", "number", "something", "storey", "nearest", "farthest", "largest", "smallest"
_INSIDE_A_PHRASE = (
    *LINKS,
    *PREPOSITIONS,
    *("unsupported", "except", "not", "relative", "copula", "subject", "posture", "storey", "surface"),
    *("genitive", "linker", "for", "use_link", "largest", "smallest"),
)
_MAX_VERB_WORDS = 3


class ClauseReader:
    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.words = Scanner(text, lexicon)
        self._lexicon = lexicon
        self._phrases = PhraseReader(self.words, lexicon)
        self._is_going = False
        """Whether a verb of motion governs this clause, so that "in the hall" is the target, and not where it is."""

    def request(self) -> Request:
        clauses: list[Clause] = []
        while not self.words.is_done:
            start = self.words.position
            clauses.append(self._clause(clauses))
            if self.words.position == start:
                self.words.take_word()
                clauses.append(Clause(self.words.since(start), ignored=(self.words.since(start),)))
        return assemble(clauses)

    def states_a_need(self) -> bool:
        """The words of a need are not read one by one, so another language may know more of them by chance."""
        return bool(Scanner(self.words.text, self._lexicon).peek("use_frame", "state"))

    def is_credible(self, request: Request) -> bool:
        """A reading that finds no noun, unless the text opens as a request, has taken a name apart: "in tray"."""
        targets = [target for step in request.steps for target in step]
        is_named = bool(targets) and all(
            target.phrase or (target.excluded and self._lexicon.adjective_first) for target in targets
        )
        start = Scanner(self.words.text, self._lexicon)
        return bool(start.peek(*_OPENERS, "something")) or (is_named and not start.peek("copula"))

    def _clause(self, earlier: list[Clause]) -> Clause:
        words = self.words
        links = self._links()
        start = words.position
        self._phrases.ignored = []
        opening, last = self._opening()
        self._is_going = "go" in opening or (self._is_going and not opening and "then" in links)
        if "prohibition" in opening or words.take("aside"):
            text = self._phrases.rest_of_clause(start)
            return Clause(text, links=links, ignored=(text,))
        if last in ("use_frame", "state"):
            target = self._phrases.modified(self._phrases.use(start))
        else:
            target = self._with_antecedent(self._object(opening), earlier)
        text = words.since(start)
        words.skip("polite", "tail", "copula")
        return Clause(
            text,
            target,
            links,
            tuple(filter(None, self._phrases.ignored)),
            is_asking=bool(opening & _ASKING) and last != "state",
            is_command=bool(opening & _COMMANDS),
            asks_what="what" in opening,
            asks_how_many="how_many" in opening,
        )

    def _links(self) -> frozenset[str]:
        words = self.words
        links = set()
        while (role := words.peek(*PREPOSITIONS, "storey", *LINKS)) in LINKS:
            links.add(words.take(role))
        return frozenset(links)

    def _opening(self) -> tuple[set[str], str]:
        """Takes the words that ask. Returns their roles, and the role of the last."""
        words = self.words
        opening: set[str] = set()
        last = ""
        while (role := words.peek(*_OPENERS, *_STARTERS)) in _OPENERS:
            ahead = words.after(role)
            may_be_name = role in ("go", "verb") and not opening and " " not in ahead.taken
            if may_be_name and not ahead.peek(*_STARTERS, *_OPENERS, *PREPOSITIONS, *LINKS):
                break  # as in "fly swatter"
            if last in ("use_frame", "state") and role not in ("find", "go"):
                break
            last = words.take(role)
            opening.add(last)
        return opening, last

    def _object(self, opening: set[str]) -> Target:
        words = self.words
        if words.peek("comma", "stop"):
            return Target("")
        if self._is_going and words.peek("storey", *PREPOSITIONS) in ("in", "on", "next_to"):
            words.take(*PREPOSITIONS)
            words.skip("linker")
        place = Target("") if "what" in opening else self._phrases.fronted(Target(""))
        if place != Target(""):
            words.skip("frame", "find", "copula")
        elif not words.peek(*_STARTERS, *PREPOSITIONS):
            self._skip_unknown_verb()
        target = self._phrases.target().related(*place.relations)
        return target if place.storey is None else replace(target, storey=place.storey)

    def _skip_unknown_verb(self) -> None:
        """Words that come straight before an article are no part of the noun: "inspect the boiler"."""
        ahead = self.words.copy()
        for _ in range(_MAX_VERB_WORDS):
            ahead.take_word()
            if ahead.is_done or ahead.peek("tail", *_INSIDE_A_PHRASE):
                return
            if ahead.peek("determiner") and not ahead.after("determiner").is_done:
                start = self.words.position
                self.words.position = ahead.position
                self._phrases.ignored.append(self.words.since(start))
                return

    def _with_antecedent(self, target: Target, earlier: list[Clause]) -> Target:
        """In "the red chair and the blue one", the second is a chair too."""
        attribute = self._phrases.without_pronoun(target.phrase)
        named = [clause.target.phrase for clause in earlier if clause.target.phrase]
        if attribute is None or not target.phrase or not named:
            return target
        return replace(target, phrase=f"{attribute} {named[-1].rpartition(' ')[2]}" if attribute else named[-1])
