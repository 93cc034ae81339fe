"""Writes a table as a LaTeX tabular, which needs no package."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np

_SPECIALS = (
    {character: "\\" + character for character in "#$%&_{}"}
    # Braces keep these from forming ligatures, and from passing for an option of the row before.
    | {character: f"{{{character}}}" for character in "-[*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r'\texttt{"}',
    }
)
_TITLES = {
    "ra": "RA",
    "dec": "Dec",
    "along": r"$\phi_1$",
    "across": r"$\phi_2$",
    "fwhm": "FWHM",
    "bic": "BIC",
    "log_likelihood": r"$\ln L$",
    "log_evidence": "ln(evidence)",
    "r_hat": r"$\hat R$",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
#: LaTeX has a command for each of these, by its name.
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def _character(character: str) -> str:
    if character.isspace():
        return " "
    if " " < character <= "~":
        return _SPECIALS.get(character, character)
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"\\ensuremath{{\\{name.title() if character.isupper() else name}}}"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}]"


def escaped(text: str) -> str:
    """Returns LaTeX that prints the text. A letter that its fonts lack is shown by its code."""
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _number(value: float, error: float, form: str) -> str:
    """An error has two digits, and its value ends at the same place."""
    if not math.isfinite(value):
        return ""
    if not 0 < error < math.inf:
        digits, _, tens = format(value, form).partition("e")
        return f"${digits} \\times 10^{{{int(tens)}}}$" if tens else f"${digits}$"
    size = math.floor(math.log10(max(abs(value), error)))
    power = size if not -4 < size < 6 else 0
    value, error = value / 10**power, error / 10**power
    places = 1 - math.floor(math.log10(float(f"{error:.2g}")))
    pair = " \\pm ".join(f"{round(own, places) + 0:.{max(places, 0)}f}" for own in (value, error))
    return f"$({pair}) \\times 10^{{{power}}}$" if power else f"${pair}$"


def _columns(table: Any) -> Iterator[tuple[str, list[str]]]:
    """Yields each column's alignment, and its title, unit and cells. Errors join their values."""
    titles = table.colnames
    errors = {title: f"{title}_error" for title in titles if f"{title}_error" in titles}
    errors |= {"value": "error"} if {"value", "error"} <= {*titles} else {}
    for title in (title for title in titles if title not in errors.values()):
        column = table[title]
        if is_number := column.dtype.kind in "fiu":
            values, widths = (
                np.ma.masked_array(own, dtype=float).filled(np.nan)
                for own in (column, table[errors[title]] if title in errors else [0] * len(table))
            )
            own_form = str(column.info.format or "")
            form = ".0f" if column.dtype.kind != "f" else ".4g"
            form = own_form if re.fullmatch(r"\.\d+f", own_form) else form
            cells = [
                _number(value, error, form) for value, error in zip(values, widths, strict=True)
            ]
            if f"{title}_error" in titles:
                # Without its error, a value would pass for an exact one.
                cells = [
                    f"({cell})" if cell and np.isnan(error) else cell
                    for cell, error in zip(cells, widths, strict=True)
                ]
        else:
            cells = ["" if cell is np.ma.masked else escaped(str(cell)) for cell in column]
        if title == "component":
            cells = [cell * (cell != last) for cell, last in zip(cells, ["", *cells], strict=False)]
        unit = re.sub(r"(?<=[a-z])(\d)", r"$^\1$", escaped(str(column.unit or "")))
        if any(cells) or not len(table):
            yield (
                "lr"[is_number],
                [
                    _TITLES.get(title) or escaped(title.replace("_", " ")),
                    unit and f"({unit})",
                    *cells,
                ],
            )


def tabular(table: Any) -> str:
    """Takes an astropy table. Columns that are empty are left out."""
    alignments, columns = zip(*_columns(table), strict=True)
    titles, units, *rows = (" & ".join(row) + r" \\" for row in zip(*columns, strict=True))
    heading = [titles, units] if any(column[1] for column in columns) else [titles]
    lines = [r"\hline", *heading, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join([f"\\begin{{tabular}}{{{''.join(alignments)}}}", *lines, ""])
