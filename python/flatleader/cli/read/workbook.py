"""A sheet of a workbook. It is read as the CSV of its values, titles and totals included."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from flatleader.cli.errors import Refusal, listed, quote
from flatleader.cli.read.blocks import skip_lines
from flatleader.cli.read.delimited import read_delimited
from flatleader.cli.read.header import read_header
from flatleader.cli.read.part import Part
from flatleader.cli.read.source import Request, matches

_BLOCK_CELLS = 200_000


def read_workbook(stream: IO[bytes], request: Request) -> Iterator[Part]:
    """Rows of strings."""
    request = replace(request, source=replace(request.source, delimiter=","))
    try:
        sheet = _chosen(CalamineWorkbook.from_filelike(stream), request)
        yield from read_delimited(_blocks(sheet, request), request)
    except CalamineError as error:
        raise Refusal(f"the workbook cannot be read: {error}") from None


def _chosen(book: CalamineWorkbook, request: Request) -> CalamineSheet:
    """The sheet that is named, or else the only one that has the wanted columns."""
    names, name = book.sheet_names, request.source.sheet
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if name is not None:
        numbers = [str(place + 1) for place in range(len(names))]
        if not (found := matches(name, names) or matches(name, numbers)):
            raise Refusal(f"no sheet {quote(name)}: the workbook has {listed(names)}")
        return load(names[found[0]])
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(shown) == 1:
        return load(shown[0])
    fitting = (sheet for sheet in map(load, shown) if _fits(sheet, request))
    if len(sheets := list(islice(fitting, 2))) != 1:
        count = "several sheets have" if sheets else "no sheet has"
        raise Refusal(f"{count} the column: choose among {listed(shown)} with --sheet")
    return sheets[0]


def _fits(sheet: CalamineSheet, request: Request) -> bool:
    try:
        request.used(read_header(_blocks(sheet, request), request, ",").names)
    except Refusal:
        return False
    return True


def _blocks(sheet: CalamineSheet, request: Request) -> Iterator[bytes]:
    mark = request.source.mark or "."

    def spelt(cell: Any) -> Any:
        if type(cell) is float:
            return repr(cell).removesuffix(".0").replace(".", mark)
        return cell.value if type(cell) is CellError else cell

    def blocks() -> Iterator[bytes]:
        rows: Iterator[Any] = sheet.iter_rows(preserve_errors=True)
        while some := list(islice(rows, _BLOCK_CELLS // sheet.width + 1)):
            text = io.StringIO()
            csv.writer(text).writerows(
                [list(map(spelt, row)) if any(c != "" for c in row) else [] for row in some]
            )
            yield text.getvalue().encode()

    return skip_lines(blocks() if sheet.width else [], request.source.skip)
