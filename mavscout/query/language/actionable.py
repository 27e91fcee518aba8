"""Cutting a request down to what a map can answer."""

from collections.abc import Callable
from dataclasses import replace

from mavscout.query.language.request import Request, Target


def actionable(request: Request, is_building: Callable[[str], bool]) -> Request:
    """The whole building is no condition, and no step on the way. What is excluded needs a noun to be excluded from."""

    def is_everywhere(target: Target) -> bool:
        return bool(target.phrase) and is_building(target.phrase)

    def cut(target: Target) -> Target:
        kept = (each for each in target.relations if each.kind != "in" or not any(map(is_everywhere, each.anchors)))
        relations = tuple(replace(each, anchors=tuple(map(cut, each.anchors))) for each in kept)
        return replace(target, relations=relations, excluded=target.excluded if target.phrase else ())

    def is_kept(target: Target) -> bool:
        if not target.phrase:
            return bool(target.relations or not target.excluded)
        return len(targets) == 1 or not is_everywhere(target)

    targets = [target for step in request.steps for target in step]
    steps = (tuple(cut(target) for target in step if is_kept(target)) for step in request.steps)
    ignored = (f"not {phrase}" for target in targets if not target.phrase for phrase in target.excluded)
    return replace(request, steps=tuple(filter(None, steps)), ignored=(*request.ignored, *ignored))
