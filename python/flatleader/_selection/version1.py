"""Opens the selectors and selections that version 0.1 pickled. Their pickles name what is here."""

import functools
import json
import sys
from typing import Any

from flatleader import _native
from flatleader._selection.candidates import described, fresh
from flatleader._selection.fits import Fits

_DEFAULTS = (
    *("bernoulli", "poisson", "geometric", "negative_binomial", "exponential", "normal"),
    *("lognormal", "gamma", "inverse_gaussian", "beta", "binomial", "categorical"),
)

sys.modules |= {
    f"flatleader._selection.{name}": sys.modules[__name__]
    for name in ("contest", "progress", "series")
}
Series = Fits


def contest(families: Any, *arguments: Any) -> Any:
    return functools.partial(fresh, families or _DEFAULTS, *arguments, automatic=not families)


def _restore(start: Any, text: str, holds: frozenset[str], labels: Any, tests: Any) -> Any:
    native, state = start(p_values=tests is not None), json.loads(text)
    models = [name for name, family in described(native.spec).families.items() if family]
    for number, series in enumerate(state["series"]):
        series["declared"] = max(holds, default=None)  # Booleans among numbers are numbers.
        if (counts := labels.get(number, {})) is not None:
            keys = json.loads(_native.keys_as_json(_native.Keys(list(counts))))
            counts = list(zip(keys, counts.values(), strict=True))
        series["labels"] = counts
        if tests is not None:
            series["tests"] = [_state(tests.get(name), number) for name in models]
    native.restore(json.dumps(state))
    return native


def _state(test: Any, number: int) -> Any:
    """The numbers of one series' test. Tests with keys were keyed by the number of the series."""
    if test is None:
        return None
    return json.loads((test[number] if test.is_keyed else test).to_json())["states"]
