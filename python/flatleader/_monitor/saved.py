"""The saved state of a monitor: one document around the crate's own state of each column."""

import json
import zlib
from typing import Any

from flatleader import _native

_HEADER = {"format": "flatleader", "version": 2, "kind": "monitors"}
_CONTENTS = ("model", "given", "keys", "columns")


def _checksum(contents: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(contents, sort_keys=True).encode())


def write(contents: dict[str, Any]) -> str:
    return json.dumps(_HEADER | contents | {"checksum": _checksum(contents)}, separators=(",", ":"))


def read(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
        is_ours = all(document[name] == value for name, value in _HEADER.items())
    except (ValueError, KeyError, TypeError, RecursionError):
        is_ours = False
    if not is_ours:
        _native.Monitor.from_json(text)  # It names the cause, as for any other state.
        raise ValueError("cannot read the saved state: it was saved by the Rust crate")
    contents = {name: document.get(name) for name in _CONTENTS}
    if document.get("checksum") != _checksum(contents):
        raise ValueError("cannot read the saved state: it is damaged: its checksum does not match")
    return contents
