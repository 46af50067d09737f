"""What a cell that is not a plain number may be, and the options that would read it."""

import re
import shlex

import pyarrow as pa
import pyarrow.compute as pc

from flatleader.cli.read.part import Commas
from flatleader.cli.text import first_true, holds

NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"

_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_DECIMAL_COMMA = r"[-+]?\d*,\d+([eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{0,2}(?P<mark>[,.'’\s_])(\d{2,3}(?P=mark))*\d{3}((?P<point>[.,])\d+)?"
_WITH_UNIT = r"([-+]?)([^\d\s.,+(-]{1,4})?\s*([-+]?[\d.,'’\s]*\d)\s*([^\d\s.,)][^\d]{0,9})?"


def cure(cells: pa.Array, is_bad: pa.Array, index: int, for_labels: str | None = None) -> str:
    """What to do about the cell at `index`, the first of those that are not numbers.

    `for_labels` is how to have the column read as labels, if not by the choice of a family.
    """
    cell = cells[index].as_py()
    if marks := _marks(cell):
        return marks
    bad, parts = cells.filter(is_bad), re.fullmatch(_WITH_UNIT, cell)
    if parts and bool(parts[2]) != bool(parts[4]):
        unit, number = parts[2] or parts[4], parts[1] + parts[3]
        # Labels such as 1st and 2nd, or A1 and B2, share no unit.
        if 2 * pc.match_substring(bad, unit).true_count > len(bad):
            advice = f"pass --unit {shlex.quote(unit)} to read it as {number}"
            if marks := _marks(number):
                return f"{advice}; also, {marks}"
            is_label = unit.isalpha() and not is_bad.false_count
            how = for_labels or "use the family categorical"
            return advice + f", or if it is a label, {how}" * is_label
    is_one_mark = is_bad.false_count and len(bad.unique()) == 1
    if is_bad.true_count > is_bad.false_count and not is_one_mark:
        if for_labels:
            return f"if the column holds labels, {for_labels}"
        return "a column of labels needs the categorical family, as in --families categorical"
    return "correct it, or pass it to --missing to skip such cells"


def _marks(cell: str) -> str | None:
    if "," in cell and re.fullmatch(_EITHER, cell):
        return (
            f"pass --thousands , if it is {cell.replace(',', '')}, "
            f"or --decimal , if it is {cell.replace(',', '.')}"
        )
    if re.fullmatch(_DECIMAL_COMMA, cell):
        return "if its comma is a decimal mark, pass --decimal ,"
    grouped = re.fullmatch(_GROUPED, cell)
    if not grouped or grouped["mark"] == grouped["point"] or re.match(NUMBER, cell):
        return None
    mark = shlex.quote(" " if grouped["mark"].isspace() else grouped["mark"])
    return f"pass --thousands {mark}" + (" --decimal ," if grouped["point"] == "," else "")


def without_unit(text: pa.Array, unit: str) -> pa.Array:
    """The cells without `unit` before or after the number. A sign may come before the unit."""
    literal = "".join(f"\\x{{{ord(letter):x}}}" for letter in unit.strip())
    gap = r"[\s\pZ]*"
    return pc.replace_substring_regex(text, f"^([-+−]?){literal}{gap}|{gap}{literal}$", r"\1")


def has_decimal_commas(text: pa.Array) -> bool:
    """Whether the commas between semicolons are decimal marks. In 1,474 beside 950 it is open."""
    if not holds(text, b","):
        return False
    with_comma = text.filter(pc.match_substring(text, ","))
    if pc.any(pc.match_substring_regex(with_comma, r",.*[.,]")).as_py():
        return False
    return not (_may_be_thousands(with_comma) and _has_hundreds(text))


def doubtful_point(text: pa.Array, commas: Commas) -> int | None:
    """The first cell such as 1.474 between semicolons, if there is cause to think it 1474."""
    has_point = pc.match_substring(text, ".")
    if _may_be_thousands(text.filter(has_point)) and (commas == "seen" or _has_hundreds(text)):
        return first_true(has_point)
    return None


def _may_be_thousands(marked: pa.Array) -> bool:
    return not pc.match_substring_regex(marked, _EITHER).false_count


def _has_hundreds(text: pa.Array) -> bool:
    return bool(pc.match_substring_regex(text, r"^[-+]?\d{3}$").true_count)


def are_words(cells: pa.Array) -> bool:
    """Whether the cells, of which some are not null, are labels beyond doubt."""
    is_number = pc.match_substring_regex(cells, r"(?i)^[^\pL]*$|^[-+]?(inf|infinity|true|false)$")
    has_unit = pc.match_substring_regex(cells, r"^[^\d]{0,5}\d")
    return not is_number.true_count and not has_unit.true_count
