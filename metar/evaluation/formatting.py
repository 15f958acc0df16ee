"""A table as Markdown and as LaTeX."""

import re
from typing import NamedTuple


class Cell(NamedTuple):
    score: str
    delta: str = ""
    is_significant: bool = False
    refusals: int = 0

    @property
    def remark(self) -> str:
        return f" [{self.refusals:,} refused]" if self.refusals else ""


class Display(NamedTuple):
    """What the Markdown, the LaTeX and the report all show."""

    domains: list[str]
    titles: list[str]
    sections: dict[str, dict[str, list[Cell]]]
    notes: list[str]


def as_markdown(display: Display) -> str:
    def text(cell: Cell) -> str:
        mark = "\\*" if cell.is_significant else ""
        return cell.score + (f" ({cell.delta}{mark})" if cell.delta else "") + cell.remark

    lines = [["Model", *display.titles], [":--", *["--:"] * len(display.titles)]]
    for heading, rows in display.sections.items():
        lines += [[f"**{heading}**", *[""] * len(display.titles)]] if heading else []
        lines += [[name, *map(text, cells)] for name, cells in rows.items()]
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    return "\n\n".join([grid, *(note.replace("*", "\\*") for note in display.notes)]) + "\n"


def as_latex(display: Display) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[_%&#]", r"\\\g<0>", text).replace("<", "$<$").replace(" x ", " $\\times$ ")

    def text(cell: Cell) -> str:
        mark = "*" if cell.is_significant else ""
        return cell.score + (f"$^{{{cell.delta}{mark}}}$" if cell.delta else "") + cell.remark

    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    width = len(display.titles) + 1
    lines = [
        "% Needs the packages booktabs and graphicx.",
        r"\begin{table*}\centering\resizebox{\linewidth}{!}{%",
        rf"\begin{{tabular}}{{{'l' * width}}}\toprule",
        line("", *map(plain, display.domains)),
        line("Model", *map(plain, display.titles)),
    ]
    for heading, rows in display.sections.items():
        lines.append(r"\midrule")
        lines += [line(rf"\multicolumn{{{width}}}{{l}}{{\textbf{{{heading}}}}}")] if heading else []
        lines += [line(plain(name), *map(text, cells)) for name, cells in rows.items()]
    caption = plain(" ".join(display.notes))
    lines += [r"\bottomrule\end{tabular}}", rf"\caption{{{caption}}}", r"\end{table*}", ""]
    return "\n".join(lines)
