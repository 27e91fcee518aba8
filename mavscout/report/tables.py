"""Tables as CSV, Markdown and LaTeX. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "[": "{[}",
    "*": "{*}",
}


class Table(NamedTuple):
    """Cells of plain text, which each format escapes in its own way."""

    title: str
    header: list[str]
    rows: list[list[str]]
    """The first cell of each names it, and the rest are figures."""
    note: str = ""
    marked: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell that stands out, as the best does."""

    @property
    def sides(self) -> str:
        """Each column's alignment, as LaTeX writes it: `l` or `r`."""
        return "l" + "r" * (len(self.header) - 1)

    def transposed(self) -> Table:
        header, *rows = map(list, zip(self.header, *self.rows, strict=True))
        marked = frozenset((column - 1, row + 1) for row, column in self.marked)
        return self._replace(header=header, rows=rows, marked=marked)

    def cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and the rows in some format. A marked cell takes the place of `%s` in `bold`."""
        return [
            [bold % escape(text) if (row, column) in self.marked else escape(text) for column, text in enumerate(texts)]
            for row, texts in enumerate((self.header, *self.rows), -1)
        ]


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue()


def to_markdown(title: str, lines: Iterable[str], tables: Iterable[Table]) -> str:
    blocks = [f"# {_markdown(title)}", *map(_markdown, lines)]
    for table in tables:
        header, *body = table.cells(_markdown, "**%s**")
        rule = [{"l": ":--", "r": "--:"}[side] for side in table.sides]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))
        blocks += [f"## {_markdown(table.title)}", grid, _markdown(table.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def to_latex(lines: Iterable[str], tables: Iterable[Table]) -> str:
    out = [r"% Needs \usepackage{booktabs,adjustbox}.", *(f"% {_one_line(line)}" for line in lines)]
    for table in tables:
        header, *body = (" & ".join(row) + r" \\" for row in table.cells(_latex, r"\textbf{%s}"))
        caption = _latex(f"{table.title}. {table.note}")
        out += ["", r"\begin{table*}", r"\centering", rf"\caption{{{caption}}}"]
        out += [r"\begin{adjustbox}{max width=\linewidth}", rf"\begin{{tabular}}{{{table.sides}}}"]
        out += [r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
        out += [r"\end{tabular}", r"\end{adjustbox}", r"\end{table*}"]
    return "\n".join(out) + "\n"


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return round(value, 6) if isinstance(value, float) else value


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#$~]", r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return _one_line(text).translate(str.maketrans(_LATEX))


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
