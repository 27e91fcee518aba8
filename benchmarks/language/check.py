"""Whether a split's requests and absent things are fair to ask in its scenes. It needs no map."""

from collections import Counter

from tables import print_table


def check(workspace):
    split = workspace.split
    faults = [f"{flight.name}: {fault}" for flight in split.flights for fault in _faults(split, workspace, flight)]
    print_table(["kind", "requests"], Counter(request.kind for request in split.requests).items())
    if faults:
        raise SystemExit("\n".join(faults))


def _faults(split, workspace, flight):
    truth = workspace.truth(flight)
    for text in split.absent:
        if truth.resolve(text.replace(" ", "_")):
            yield f"{text!r} is not absent"
    for request in split.requests:
        if request.home == flight.home and (fault := _fault(truth, request)):
            yield f"{request.text!r} {fault}"


def _fault(truth, request):
    targets = truth.resolve(request.spec)
    if not any(map(truth.is_observable, targets)):
        return "has no observable answer"
    if request.kind == "count" and not all(map(truth.is_observable, targets)):
        return "counts what cannot be seen"
    if request.kind in ("attribute", "relation"):
        alike = truth.resolve([target.label for target in targets])
        if isinstance(request.spec, dict):
            alike += truth.resolve(request.spec["is"])
        if all(truth.is_true(thing.box.centre, request.spec) for thing in alike if truth.is_observable(thing)):
            return "is answered by any instance"
    return None
