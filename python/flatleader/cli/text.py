"""A column of any type as text, or as JSON."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from flatleader._errors import require

NULL = pa.scalar(None, pa.string())


def as_text(column: pa.Array) -> pa.Array:
    """Each cell as a string, with every digit of a number; nulls stay null."""
    kind = column.type
    if kind == pa.string():
        return column
    if kind == pa.json_():
        return _unquoted(column.storage)
    if isinstance(kind, pa.BaseExtensionType):
        return _extension(column)
    if pa.types.is_dictionary(kind):
        return as_text(column.dictionary).take(column.indices)
    if pa.types.is_floating(kind):
        return _floats(column)
    if pa.types.is_nested(kind):
        return as_json(column)
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return _each(column, lambda cell: cell.hex() if isinstance(cell, bytes) else str(cell))


def as_json(column: pa.Array) -> pa.Array:
    """Each cell as JSON, which has no NaN or infinity: they are null, and a number too large."""
    kind, types = column.type, pa.types
    if kind == pa.json_():
        return column.storage
    if kind == pa.bool8() or types.is_boolean(kind):
        return as_text(column)
    if types.is_integer(kind) or types.is_decimal(kind):
        return as_text(column)
    if types.is_dictionary(kind):
        return as_json(column.dictionary).take(column.indices)
    if types.is_floating(kind):
        text = as_text(column)
        if not holds(text, b"n"):
            return text
        return pc.if_else(pc.equal(text, "nan"), NULL, pc.replace_substring(text, "inf", "1e999"))
    if types.is_struct(kind):
        cells = [as_json(field) for field in column.flatten()]
        objects = json_objects([field.name for field in kind], cells) if cells else "{}"
        return pc.if_else(column.is_valid(), objects, NULL)
    if types.is_map(kind):
        members = joined(
            as_json(as_text(column.keys)), ":", as_json(column.items).fill_null("null")
        )
        objects = pc.binary_join(pa.ListArray.from_arrays(column.offsets, members), ",")
        return pc.if_else(column.is_valid(), joined("{", objects, "}"), NULL)
    if types.is_nested(kind) and hasattr(kind, "value_type"):
        ends = np.cumsum(pc.list_value_length(column).fill_null(0).to_numpy())
        items = as_json(column.flatten()).fill_null("null")
        lists = pc.binary_join(pa.LargeListArray.from_arrays(np.append(0, ends), items), ",")
        return pc.if_else(column.is_valid(), joined("[", lists, "]"), NULL)
    text = _each(column, str) if types.is_nested(kind) else as_text(column)
    if holds(text, b'"\\' + bytes(range(32))):
        return _each(text, json.JSONEncoder(ensure_ascii=False).encode)
    return joined('"', text, '"')


def json_objects(names: Sequence[str], cells: Sequence[pa.Array]) -> pa.Array:
    """An object for each row, from columns of JSON."""
    parts: list[str | pa.Array] = []
    for name, column in zip(names, cells, strict=True):
        opening = ("," if parts else "{") + json.dumps(name, ensure_ascii=False) + ":"
        parts += [opening, column]
    return pc.binary_join_element_wise(
        *parts, "}", "", null_handling="replace", null_replacement="null"
    )


def joined(*parts: str | pa.Array) -> pa.Array:
    """The parts one after another, row by row; null if any is."""
    return pc.binary_join_element_wise(*parts, "")


def content(text: pa.Array) -> memoryview:
    """The bytes of all the strings, one after another."""
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return memoryview(b"")
    ends = np.frombuffer(offsets, np.int32, text.offset + len(text) + 1)
    return memoryview(data)[ends[text.offset] : ends[-1]]


def holds(text: pa.Array, characters: bytes) -> bool:
    """Whether any string has any of these bytes. It is far quicker than a regular expression."""
    data = content(text).tobytes()
    return any(character in data for character in characters)


def first_true(mask: pa.Array) -> int | None:
    """The index of the first true cell."""
    index: int = pc.index(mask, True).as_py()
    return None if index < 0 else index


def each_column(convert: Callable[[pa.Array], pa.Array], rows: pa.RecordBatch) -> list[pa.Array]:
    """`convert` of each column. Many are done a type at a time, since each call has a cost."""
    columns: list[pa.Array] = rows.columns
    if len(columns) < 32:
        return list(map(convert, columns))
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, column in enumerate(columns):
        if type(column) is pa.StringArray:
            places["string"].append(place)
            continue
        kind = column.type
        is_plain = not isinstance(kind, pa.DictionaryType | pa.ExtensionType)
        places[str(kind if is_plain and not kind.num_fields else place)].append(place)
    for group in places.values():
        whole = pa.concat_arrays([columns[place] for place in group])
        if (converted := convert(whole)) is not whole:
            for number, place in enumerate(group):
                columns[place] = converted.slice(number * len(rows), len(rows))
    return columns


def _floats(column: pa.Array) -> pa.Array:
    """Arrow gives an exponent to numbers from 10¹⁰, where a count should keep its digits."""
    if column.type == pa.float16():
        column = column.cast(pa.float32())
    text = column.cast(pa.string())
    if not holds(text, b"+"):
        return text
    values = column.to_numpy(zero_copy_only=False)
    large = (np.abs(values) >= 1e10) & (np.abs(values) < 1e16)
    plain = [str(value).removesuffix(".0") for value in values[large].tolist()]
    return pc.replace_with_mask(text, pa.array(large), pa.array(plain, pa.string()))


def _unquoted(cells: pa.Array) -> pa.Array:
    """JSON strings as their text, and other JSON as it is."""
    if not holds(cells, b'"'):
        return cells
    if holds(cells, b"\\"):
        return _each(cells, _json_text)
    return pc.utf8_trim(cells, '"')


def _json_text(cell: str) -> str:
    return str(json.loads(cell)) if cell.startswith('"') else cell


def _extension(column: pa.Array) -> pa.Array:
    kind = column.type
    if kind == pa.bool8():
        return as_text(column.storage.cast(pa.bool_()))
    if kind == pa.uuid():
        return _each(column, str)
    if kind.extension_name == "pandas.period":
        periods = require("pandas", "pandas").PeriodIndex.from_ordinals(
            column.storage.fill_null(0).to_numpy(),
            freq=json.loads(kind.__arrow_ext_serialize__())["freq"],
        )
        text = pa.array(periods.astype(str).tolist(), pa.string())
        return pc.if_else(column.is_valid(), text, NULL)
    return as_text(column.storage)


def _each(column: pa.Array, convert: Callable[..., str]) -> pa.Array:
    cells = [None if cell is None else convert(cell) for cell in column.to_pylist()]
    return pa.array(cells, pa.string())
