"""The table of runs and that of their differences, as text for people and for papers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from attrstudio.evaluation.baselines import Baseline
from attrstudio.evaluation.difference import Difference, differences, signed
from attrstudio.evaluation.evaluate import FIGURES, Result
from attrstudio.evaluation.seeds import SeedRuns

Row = Result | Baseline | SeedRuns
Compared = tuple[str, str, Difference]  # the two rows' titles

# pdfLaTeX stops at any of these.
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SYMBOLS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True))
_SYMBOLS |= {"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "√": "surd", "±": "pm"}
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "`": r"\textasciigrave{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # or the end of the row above would take them for its arguments
    | {"-": "-{}", "–": "--", "−": "$-$", "“": "``", "”": "''"}
    | {symbol: f"$\\{name}$" for symbol, name in _SYMBOLS.items()}
)
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&~$^@#]")


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    caption: str
    text_columns: int = 1  # the first few; the rest hold figures

    def _lines(self) -> list[list[str]]:
        """The heading and the rows, with each cell on one line."""
        return [[_one_line(cell) for cell in row] for row in (self.columns, *self.rows)]

    def _alignments(self, text: str, figures: str) -> list[str]:
        return [text if index < self.text_columns else figures for index in range(len(self.columns))]

    def text(self) -> str:
        return "\n".join([self.caption, *("  ".join(row).rstrip() for row in _padded(self._lines()))])

    def markdown(self) -> str:
        head, *rows = ([_markdown(cell) for cell in row] for row in self._lines())
        lines = _padded([head, self._alignments(":---", "---:"), *rows])
        return "".join(f"| {' | '.join(row)} |\n" for row in lines) + f"\n{_markdown(self.caption)}\n"

    def latex(self) -> str:
        cells = _padded([[_latex(cell) for cell in row] for row in self._lines()])
        head, *rows = (rf"    {' & '.join(row)} \\" for row in cells)
        lines = (
            r"% Needs \usepackage{booktabs,graphicx} and, for some accents, \usepackage[T1]{fontenc}",
            r"\begin{table}",
            r"  \centering",
            rf"  \caption{{{_latex(self.caption)}}}",
            r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",  # shrinks, never enlarges
            rf"  \begin{{tabular}}{{{''.join(self._alignments('l', 'r'))}}}",
            *(r"    \toprule", head, r"    \midrule", *rows, r"    \bottomrule"),
            r"  \end{tabular}}",
            r"\end{table}",
        )
        return "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _latex(text: str) -> str:
    """A hyphen needs its braces only before another, with which it would make a dash."""
    return re.sub(r"-\{\}(?!-)", "-", text.translate(_LATEX))


def _markdown(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", text)


def _padded(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [list(map(str.ljust, row, widths)) for row in rows]


def figure_texts(row: Row) -> dict[str, str]:
    """By name, for those of `FIGURES` that the row has."""
    found = row.figures if isinstance(row, SeedRuns) else row.evaluation.figures
    return {name: f"{each:.3f}" if isinstance(each, float) else str(each) for name, each in found.items()}


def results_table(rows: Sequence[Row]) -> Table:
    """The first row is a run. A column that no row has a figure for is left out."""
    texts = [figure_texts(row) for row in rows]
    names = [name for name in FIGURES if any(name in each for each in texts)]
    cells = ((row.title, *(each.get(n, "–") for n in names)) for row, each in zip(rows, texts, strict=True))
    scored = [row.evaluation for row in rows if not isinstance(row, SeedRuns)]
    caption = f"{scored[0].basis}. In brackets: 95% intervals."
    if len({frozenset(case.picture for case in each.cases) for each in scored}) > 1:
        caption += " Some rows rest on other pictures than the first."
    if len(scored) < len(rows):
        caption += " After ±: the standard deviation over seeds."
    return Table(("Run", *names), tuple(cells), caption)


def against_first(rows: Sequence[Row]) -> list[Compared]:
    first, *others = (row for row in rows if not isinstance(row, SeedRuns))
    return [
        (first.title, other.title, found)
        for other in others
        for found in differences(first.evaluation, other.evaluation)
    ]


def differences_table(compared: Sequence[Compared]) -> Table:
    def cells(found: Difference) -> tuple[str, ...]:
        if found.interval is None:
            return signed(found.value), "–", "too few pictures"
        interval = " to ".join(map(signed, found.interval))
        return signed(found.value), interval, "yes" if found.beyond_chance else "no"

    return Table(
        ("Against", "Figure", "Difference", "95% interval", "More than chance"),
        tuple((other, found.measure, *cells(found)) for _, other, found in compared),
        f"The figures of {_one_line(compared[0][0])} less those of each other row, "
        "by a paired bootstrap over the same pictures.",
        text_columns=2,
    )
