"""Marking a row's findings as true or false against a scene."""

from truth import match


def positions(findings):
    return [finding["position"] for finding in findings]


def judged(row, truth, spec):
    """The row with its `targets`, whether its first finding is `right`, and each finding's `true` and `on`."""
    targets = truth.resolve(spec)
    first_is_right = bool(row["findings"]) and truth.is_true(row["findings"][0]["position"], spec)
    marked = {key: _marked(row[key], truth, targets) for key in ("findings", "weak")}
    return {"right": first_is_right, **row, **marked, "targets": [str(target) for target in targets]}


def _marked(findings, truth, targets):
    verdicts = match(positions(findings), targets).tolist()
    return [
        finding | {"true": true, "on": truth.label_at(finding["position"])}
        for finding, true in zip(findings, verdicts, strict=True)
    ]
