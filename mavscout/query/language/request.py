"""What a request asks for, whatever its language."""

from dataclasses import dataclass, field, replace
from typing import Literal

Kind = Literal["in", "on", "under", "above", "next_to", "between", "with", "nearest", "farthest"]
Size = Literal["largest", "smallest"]
Storey = Literal["up", "down"] | int


@dataclass(frozen=True)
class Relation:
    kind: Kind
    anchors: tuple[Target, ...] = ()
    """Any one will do, except for "between", which needs all. With none, the anchor is the robot."""
    negated: bool = False

    def describe(self) -> str:
        kind = {"nearest": "nearest to", "farthest": "farthest from", "next_to": "next to"}.get(self.kind, self.kind)
        anchors = [f"({one.describe()})" if one.relations else one.describe() for one in self.anchors]
        joined = (" and " if self.kind == "between" else " or ").join(anchors)
        return f"{'not ' if self.negated else ''}{kind} {joined or 'the robot'}"


@dataclass(frozen=True)
class Target:
    phrase: str
    """The noun with its attributes, as the user wrote it. It is empty for anything at all: "what is on the desk?"."""
    is_purpose: bool = False
    """Whether the phrase tells a use, and not a name."""
    excluded: tuple[str, ...] = ()
    """Whole phrases that it must not match: "orange sofa", for "a sofa that is not orange"."""
    relations: tuple[Relation, ...] = ()
    storey: Storey | None = None
    """A number counts from 0 at the ground floor."""
    count: int | None = None
    size: Size | None = None
    is_alternative: bool = False
    """Whether "or" joins it to the target before it."""
    genitive: tuple[str, str] | None = None
    """The head and the owner in a phrase such as "door of the oven". If the owner is a room, it means "in"."""
    usual_room: str | None = None
    """The room in "bedroom window". It is no condition, since a "kitchen knife" may lie anywhere."""

    def related(self, *relations: Relation) -> Target:
        return replace(self, relations=self.relations + relations)

    def excluding(self, *phrases: str) -> Target:
        return replace(self, excluded=self.excluded + phrases)

    def describe(self) -> str:
        words = [
            str(self.count or ""),
            f"the {self.size}" if self.size else "",
            f'"{self.phrase}"' if self.phrase else "anything",
            "(a use)" if self.is_purpose else "",
        ]
        conditions = [relation.describe() for relation in self.relations]
        conditions += [f'not "{phrase}"' for phrase in self.excluded]
        conditions += [f'preferably in "{self.usual_room}"'] if self.usual_room else []
        conditions += [] if self.storey is None else [_describe_storey(self.storey)]
        return " ".join(filter(None, [*words, ", ".join(conditions)]))


@dataclass(frozen=True)
class Request:
    steps: tuple[tuple[Target, ...], ...]
    """This, then that. There is no step if nothing was asked for, as in "don't go to the kitchen"."""
    ignored: tuple[str, ...] = ()
    """The parts that cannot be acted on."""
    asks_how_many: bool = False
    caption: str = field(default="", compare=False)
    """Words of its language to put before a name, so that the model does not read "pain" or "Hut" as English."""

    def describe(self) -> str:
        """One line that says how the request was understood, and names what was not."""
        steps = "; then ".join(_describe_step(step) for step in self.steps) or "nothing"
        line = f"{'Counting' if self.asks_how_many else 'Looking for'} {steps}."
        ignored = ", ".join(f'"{part}"' for part in self.ignored)
        return f"{line} Not understood: {ignored}." if ignored else line


def _describe_step(targets: tuple[Target, ...]) -> str:
    rest = (f" {'or' if target.is_alternative else 'and'} {target.describe()}" for target in targets[1:])
    return targets[0].describe() + "".join(rest)


def _describe_storey(storey: Storey) -> str:
    if isinstance(storey, str):
        return f"{storey}stairs"
    return f"{storey} above the ground floor" if storey else "on the ground floor"
