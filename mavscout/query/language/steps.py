"""From clauses, in the order in which they were said, to the steps of a request."""

from dataclasses import dataclass, replace

from mavscout.query.language.request import Request, Target

_NOTHING = Target("")
_PAUSES = {"comma", "stop"}


@dataclass(frozen=True)
class Clause:
    text: str
    target: Target = _NOTHING
    links: frozenset[str] = frozenset()
    """The roles of the words that join it to the clause before."""
    ignored: tuple[str, ...] = ()
    is_asking: bool = False
    """Whether it opens as a question or a wish does."""
    is_command: bool = False
    asks_what: bool = False
    asks_how_many: bool = False


def assemble(clauses: list[Clause]) -> Request:
    clauses = _with_places_carried(_without_remarks(clauses))
    steps: list[list[Target]] = []
    index = 0
    is_deferred = False
    for clause in clauses:
        if clause.target == _NOTHING and not clause.asks_what:
            continue
        if steps and clause.target in steps[index]:  # as in "I lost my keys, find them"
            continue
        is_new = clause.is_command or bool(clause.links & {"then", "before", "after"})
        if not steps or ((is_new or is_deferred) and "or" not in clause.links):
            index = index if is_deferred or "after" in clause.links else len(steps)
            is_deferred = not steps and "before" in clause.links
            steps.insert(index, [])
        steps[index].append(replace(clause.target, is_alternative=bool(steps[index]) and "or" in clause.links))
    return Request(
        steps=tuple(_sharing_a_place(step) for step in steps),
        ignored=tuple(part for clause in clauses for part in clause.ignored),
        asks_how_many=any(clause.asks_how_many for clause in clauses),
    )


def _without_remarks(clauses: list[Clause]) -> list[Clause]:
    """What is said before the asking begins is no target: "my phone is dead, find a charger"."""
    first = next((n for n, clause in enumerate(clauses) if clause.is_asking and clause.target != _NOTHING), 0)
    if not first or not clauses[first].links <= _PAUSES or clauses[0].links:
        return clauses
    remarks = [Clause(one.text, ignored=(one.text,)) if one.target.phrase else one for one in clauses[:first]]
    return remarks + clauses[first:]


def _with_places_carried(clauses: list[Clause]) -> list[Clause]:
    """A clause that names nothing lends its place and its links to the next: "go upstairs and find a bed"."""
    carried: list[Clause] = []
    for clause in clauses:
        before = carried[-1] if carried else None
        if before and not before.target.phrase and not before.asks_what and clause.target.phrase:
            storey = before.target.storey if clause.target.storey is None else clause.target.storey
            target = replace(clause.target, storey=storey).related(*before.target.relations)
            clause = replace(
                clause, target=target.excluding(*before.target.excluded), links=clause.links | before.links
            )
            carried[-1] = replace(before, target=_NOTHING)
        carried.append(clause)
    return carried


def _sharing_a_place(targets: list[Target]) -> tuple[Target, ...]:
    """In "chairs and tables in the kitchen", the chairs are in the kitchen too."""
    last = targets[-1]
    rooms = tuple(relation for relation in last.relations if relation.kind == "in")
    return tuple(
        target
        if target.relations or target.storey is not None
        else replace(target, relations=rooms, storey=last.storey)
        for target in targets
    )
