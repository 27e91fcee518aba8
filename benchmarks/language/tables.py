"""Markdown tables. `../common.py` is not used, as it ties a script to one version of the package's insides."""


def print_table(heading, rows):
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def share(verdicts):
    """Of the true among them, as "0.75 (3/4)"."""
    verdicts = list(verdicts)
    return ratio(sum(verdicts), len(verdicts))


def ratio(part, whole):
    return f"{part / whole:.2f} ({part}/{whole})" if whole else "-"


def grouped(rows, key):
    """By a key's values, in the order that they first appear."""
    groups = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups
