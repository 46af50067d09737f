"""Rows as CSV or TSV. Arrow's own writer would quote every string, even those that are numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from flatleader.cli.text import as_text, content, each_column, holds, joined

# A spreadsheet runs a cell that starts like this, unless the cell is a number.
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_NUMBER = r"^ *[-+]?((\d[\d.,]*|[.,]\d+)([eE][-+]?\d+| ?%)?|inf)? *$"
_MAY_START_FORMULA = np.isin(np.arange(256), list(b"-+=@ \t\n\f\r"))
# With the semicolon, which some spreadsheets would split on.
_NEEDS_QUOTES = '",;\t\r\n'


def delimited(rows: pa.RecordBatch, delimiter: str, with_header: bool) -> bytes | memoryview:
    """The lines for these rows."""
    *cells, last = each_column(_cells, rows)
    if not cells:  # An empty line would be no row.
        last = last.fill_null('""')
    last = pc.binary_join_element_wise(last, "", "\n", null_handling="replace")
    lines = content(pc.binary_join_element_wise(*cells, last, delimiter, null_handling="replace"))
    if not with_header:
        return lines
    names = _cells(pa.array(rows.schema.names, pa.string())).to_pylist()
    return (delimiter.join(names) + "\n").encode() + lines


def _cells(column: pa.Array) -> pa.Array:
    text = as_text(column)
    if pa.types.is_primitive(column.type) or not (data := content(text)):
        return text
    starts = np.frombuffer(text.buffers()[1], np.int32, len(text), 4 * text.offset)
    initials = np.frombuffer(data, np.uint8).take(starts - starts[0], mode="clip")
    if (suspects := _MAY_START_FORMULA.take(initials)).any():
        some = text.filter(mask := pa.array(suspects))
        is_text = pc.invert(pc.match_substring_regex(some, _NUMBER))
        if is_text.true_count:
            is_formula = pc.and_(is_text, pc.match_substring_regex(some, _FORMULA))
            text = pc.replace_with_mask(text, mask, pc.if_else(is_formula, joined("'", some), some))
    if holds(text, _NEEDS_QUOTES.encode()):
        inner = pc.replace_substring(text, '"', '""') if holds(text, b'"') else text
        needs_quotes = pc.match_substring_regex(text, f"[{_NEEDS_QUOTES}]")
        text = pc.if_else(needs_quotes, joined('"', inner, '"'), text)
    return text
