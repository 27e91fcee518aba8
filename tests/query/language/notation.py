"""A short way to write what a request means, for the lists of cases in this folder."""

from pathlib import Path


def cases(name):
    """The pairs in a file whose lines are `text => meaning`."""
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [tuple(line.split(" => ")) for line in lines if line and not line.startswith("#")]


def written(request):
    """`#` asks how many, `>` is then, and `~` marks that a part was ignored."""
    steps = [
        "".join((" | " if target.is_alternative else " & ") + _target(target) for target in step)[3:]
        for step in request.steps
    ]
    return " ".join(filter(None, ["#" * request.asks_how_many, " > ".join(steps), "~" * bool(request.ignored)])).lower()


def _target(target):
    """`?` is a use, `*` anything, `!` not, `-[]` a phrase ruled out and `@` the storey."""
    parts = [str(target.count or ""), target.size or "", "?" if target.is_purpose else target.phrase or "*"]
    for relation in target.relations:
        parts.append(f"{'!' * relation.negated}{relation.kind}({', '.join(map(_target, relation.anchors))})")
    parts += [f"-[{phrase}]" for phrase in target.excluded]
    parts += [] if target.storey is None else [f"@{target.storey}"]
    return " ".join(filter(None, parts))
