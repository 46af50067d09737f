"""Writes released-v1.jsonl.gz: every kind of object that the first release could save or pickle.

Each line holds the saved forms, what the object reported, and what it reported after more rows.
Only commit a8eabe9 may run this file. The tests import it for `CASES`, `facts` and `resumed`.
"""

import base64
import gzip
import json
import pickle
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

import flatleader as fl

FIXTURES = Path(__file__).with_name("released-v1.jsonl.gz")
ROWS, STOP = 90, 60

# Unlike a Generator's, the stream of a RandomState never changes.
g = np.random.RandomState(0)
COUNTS = g.poisson(4, ROWS).astype(float)
COUNTS[[7, 70]] = np.nan
BURSTS = g.negative_binomial(1.5, 0.2, ROWS)
SIZES = g.gamma(3, 2, ROWS)
LEVELS = g.normal(0.5, 2, ROWS)
SHARES = g.beta(2, 5, ROWS)
PAIRS = g.normal(size=(ROWS, 2)) @ [[1, 0.5], [0, 2]]
FLAGS = g.rand(ROWS) < 0.3
LABELS = g.choice(["card", "cash", "chèque"], ROWS, p=[0.6, 0.3, 0.1]).tolist()
PAYMENT = fl.Categorical(["card", "cash", "chèque"])
FLAT = np.r_[[3.0] * STOP, LEVELS[STOP:]]
NEGATIVE = np.r_[COUNTS[:40], -1, COUNTS[41:]]
SHOPS = ["north", "süd", "north"] * 28 + ["west"] * 6
MIXED = ["north", None, 7, 2.5, b"x"] * 18
DAYS = np.datetime64("2024-01-30") + np.arange(ROWS) % 3
TWO = [np.array(SHOPS), np.arange(ROWS) % 2]


@dataclass
class Case:
    """An object that `make(x, by)` builds from the first `stop` rows.

    `is_open` marks a model whose members are the library's choice: a later release may go on
    with others, so only what has been found so far, and the counts, must stay the same.
    """

    make: object
    x: object = field(default_factory=list)
    by: object = None
    stop: int = STOP
    is_open: bool = False

    def rows(self, part):
        if self.by is TWO:
            return self.x[part], [column[part] for column in TWO]
        return self.x[part], None if self.by is None else self.by[part]

    def first(self):
        return self.rows(slice(self.stop))

    def rest(self):
        return self.rows(slice(self.stop, None))


def fed(kind, *arguments, **options):
    def make(x, by):
        stream = kind(*arguments, **options)
        stream.update(x, by=by)
        return stream

    return make


def called(function, *arguments, **options):
    return lambda x, by: function(x, *arguments, by=by, **options)


def forecast(family, **options):
    return lambda x, by: fed(fl.Predictor, family, **options)(x, by).predictive()


def in_two_parts(stream, summarise):
    """The predictor or selector of the first 30 rows, and the findings of the rest."""

    def make(x, by):
        head, tail = (by and by[:30]), (by and by[30:])
        earlier = stream(x[:30], head)
        later = type(earlier).after(summarise(x[:30], head))
        (later.update if isinstance(later, fl.Selector) else later.learn)(x[30:], by=tail)
        return earlier, later

    return make


def continuation(family, **options):
    stream = fed(fl.Predictor, family, **options)
    return in_two_parts(stream, called(fl.summarise, family, **options))


def selection_summary(families=None):
    return lambda x, by: fl.Selector(families).summarise(x, by)


def selector_after(families=None):
    return in_two_parts(fed(fl.Selector, families), selection_summary(families))


def refusal(x, by):
    try:
        fl.score(x, "poisson")
    except fl.InvalidValue as error:
        return error


def with_p_values(x, by):
    selection = fl.select(x, ["gamma", "normal"])
    assert selection.p_values
    return selection


def frame(x, by):
    return fl.select(pd.DataFrame({"size": x, "count": COUNTS[:STOP], "paid": LABELS[:STOP]}))


P, E, C, S = fl.Predictor, fl.Evidence, fl.ConfidenceSequence, fl.Selector
NB = "negative_binomial"
COUNT_MIXTURE = fl.Mixture(["poisson", "geometric", "bernoulli"])
NAMED = ["normal", "gamma", "lognormal", fl.Weibull(2)]
FAMILIES = [
    *(kind() for kind in (fl.Bernoulli, fl.Poisson, fl.Geometric, fl.NegativeBinomial, fl.Normal)),
    *(kind() for kind in (fl.LogNormal, fl.Exponential, fl.Gamma, fl.InverseGaussian, fl.Beta)),
    *(kind(2) for kind in (fl.Binomial, fl.Categorical, fl.NegativeBinomial, fl.Gamma, fl.Pareto)),
    *(kind(2) for kind in (fl.Weibull, fl.Laplace, fl.Dirichlet, fl.MultivariateNormal)),
    *(fl.VonMises(), fl.Normal(mean=1), fl.Normal(sd=2), fl.Multinomial(5, 3), PAYMENT),
    fl.MultivariateNormal(2, [[2, 1], [1, 2]]),
    fl.FiniteFamily([0, 1, 3], [1, 2, 1]),
    COUNT_MIXTURE,
]

CASES = {
    "predictor": Case(fed(P, "poisson", threads=1), COUNTS),
    "predictor, unused": Case(lambda x, by: P("gamma"), SIZES, stop=0),
    "predictor, in the warm-up": Case(fed(P, "normal"), LEVELS, stop=3),
    "predictor, flat start": Case(fed(P, "normal"), FLAT),
    "predictor, only zeros": Case(fed(P, "poisson"), np.r_[[0] * STOP, COUNTS[STOP:]]),
    "predictor, start": Case(fed(P, "poisson", start=fl.Start(2, 1.5)), COUNTS),
    "predictor, plug-in": Case(fed(P, "gamma", strategy="plugin", warmup=5), SIZES),
    "predictor, half-life": Case(fed(P, "lognormal", half_life=12.5), SIZES),
    "predictor, vectors": Case(fed(P, fl.MultivariateNormal(2)), PAIRS),
    "predictor, labels": Case(fed(P, PAYMENT), LABELS),
    "predictor, keyed": Case(fed(P, "poisson"), COUNTS, SHOPS),
    "predictor, keyed, half-life": Case(fed(P, "normal", half_life=5), LEVELS, SHOPS),
    "predictor, keys of mixed types": Case(fed(P, "poisson"), COUNTS, MIXED),
    "predictor, dates as keys": Case(fed(P, "gamma"), SIZES, DAYS),
    "predictor, two key columns": Case(fed(P, "poisson"), COUNTS, TWO),
    "predictor, mixture": Case(fed(P, COUNT_MIXTURE), COUNTS),
    "predictor, mixture, keyed": Case(fed(P, fl.Mixture(NAMED), half_life=9), SIZES, SHOPS),
    "predictor, unknown r": Case(fed(P, NB), BURSTS, is_open=True),
    "predictor, unknown r, warm-up": Case(fed(P, NB), BURSTS, stop=3, is_open=True),
    "predictor, unknown r, keyed": Case(fed(P, NB, half_life=20), BURSTS, SHOPS, is_open=True),
    "predictor, unknown r, mixed": Case(fed(P, fl.Mixture([NB, "poisson"])), BURSTS, is_open=True),
    "summary": Case(called(fl.summarise, "gamma"), SIZES),
    "summary, keyed": Case(called(fl.summarise, "poisson", half_life=8), COUNTS, SHOPS),
    "summary, labels": Case(called(fl.summarise, PAYMENT), LABELS),
    "summary, unknown r": Case(called(fl.summarise, NB), BURSTS, is_open=True),
    "continuation": Case(continuation("gamma"), SIZES),
    "continuation, keyed": Case(continuation("poisson"), COUNTS, SHOPS),
    "continuation, mixture": Case(continuation(COUNT_MIXTURE), COUNTS),
    "continuation, unknown r": Case(continuation(NB), BURSTS, is_open=True),
    **{
        f"evidence, {name}": Case(fed(E, family), x, is_open=True)
        for name, family, x in [
            ("poisson", "poisson", BURSTS),
            ("geometric", "geometric", COUNTS),
            ("unknown r", NB, BURSTS),
            ("bernoulli", "bernoulli", FLAGS),
            ("normal", "normal", SIZES),
            ("gamma", "gamma", SIZES),
            ("lognormal", "lognormal", SIZES),
            ("exponential", "exponential", SIZES),
            ("beta", "beta", SHARES),
            ("labels", PAYMENT, LABELS),
            ("vectors", fl.MultivariateNormal(2), PAIRS),
            ("flat start", "normal", FLAT),
        ]
    },
    "evidence, in the warm-up": Case(fed(E, "normal"), LEVELS, stop=3, is_open=True),
    "evidence, keyed": Case(fed(E, "poisson"), BURSTS, SHOPS, is_open=True),
    "evidence, refuted": Case(fed(E, "poisson"), NEGATIVE),
    "evidence, using": Case(fed(E, "exponential", "gamma"), SIZES),
    "evidence, using, keyed": Case(fed(E, "poisson", "geometric", half_life=9), BURSTS, SHOPS),
    "confidence sequence": Case(fed(C, "poisson"), COUNTS),
    "confidence sequence, keyed": Case(fed(C, "bernoulli", 0.9), FLAGS, SHOPS),
    "forecast": Case(forecast("gamma"), SIZES),
    "forecast, half-life": Case(forecast("poisson", half_life=9), COUNTS),
    "forecast, labels": Case(forecast(PAYMENT), LABELS),
    "forecast, mixture": Case(forecast(COUNT_MIXTURE), COUNTS),
    "score": Case(called(fl.score, "gamma"), SIZES),
    "score, labels": Case(called(fl.score, PAYMENT), LABELS),
    "table": Case(called(fl.score, "poisson"), COUNTS, MIXED),
    "table, two key columns": Case(called(fl.score, "normal"), LEVELS, TWO),
    "families": Case(lambda x, by: [*FAMILIES, fl.Start(2, 3), fl.Start([1, 2])]),
    "invalid value": Case(refusal, NEGATIVE),
    "selector, unused": Case(lambda x, by: S(), SIZES, stop=0, is_open=True),
    **{
        f"selector, {name}": Case(fed(S), x, is_open=True)
        for name, x in [
            ("counts", COUNTS),
            ("positive numbers", SIZES),
            ("real numbers", LEVELS),
            ("shares", SHARES),
            ("booleans", FLAGS),
            ("labels", LABELS),
            ("constant", FLAT),
        ]
    },
    "selector, keyed": Case(fed(S), COUNTS, SHOPS, is_open=True),
    "selector, keyed labels": Case(fed(S), LABELS, SHOPS, is_open=True),
    "selector, p-values": Case(fed(S, p_values=True), SIZES, is_open=True),
    "selector, named": Case(fed(S, NAMED, threads=1), SIZES),
    "selector, named, keyed": Case(fed(S, NAMED, criterion="bic"), SIZES, TWO),
    "selector, named, excluded": Case(fed(S, NAMED), LEVELS),
    "selector, named, labels": Case(fed(S, [PAYMENT, fl.Categorical(["card", "cash"])]), LABELS),
    "selector, named, half-life": Case(fed(S, NAMED, half_life=10), SIZES),
    "selector, named, vectors": Case(fed(S, [fl.MultivariateNormal(2)]), PAIRS),
    "selector, named, nml": Case(
        fed(S, ["poisson", "geometric"], criterion="nml", means=(0.5, 20)), COUNTS
    ),
    "selector, named, p-values": Case(
        fed(S, ["poisson", "geometric"], p_values=True), BURSTS, SHOPS
    ),
    "selector, after a summary": Case(selector_after(), COUNTS, is_open=True),
    "selector, named, after a summary": Case(selector_after(NAMED), SIZES, SHOPS),
    "selection summary": Case(selection_summary(), COUNTS, is_open=True),
    "selection summary, labels": Case(selection_summary(), LABELS, is_open=True),
    "selection summary, named": Case(selection_summary(NAMED), SIZES, SHOPS),
    "selection": Case(called(fl.select), COUNTS),
    "selection, labels": Case(called(fl.select), LABELS),
    "selection, no winner": Case(called(fl.select), FLAT),
    "selection, p-values": Case(with_p_values, SIZES),
    "selections": Case(called(fl.select), COUNTS, SHOPS, is_open=True),
    "selections, named": Case(called(fl.select, NAMED, p_values=True), SIZES, SHOPS),
    "selections, of a dataframe": Case(frame, SIZES),
}

COMMANDS = {
    "score": (fl.Predictor, "score -c sold -f poisson"),
    "score, keyed": (fl.Predictor, "score -c size -f gamma --by shop --half-life 9"),
    "score, two key columns": (fl.Predictor, "score -c sold -f poisson --by day --by till"),
    "evidence": (fl.Evidence, "evidence -c size --against exponential --using gamma --by till"),
    "confidence": (fl.ConfidenceSequence, "confidence -c sold -f poisson --by shop"),
}
TOTALS = ("n", "missing", "warmup", "codelength", "hindsight", "regret", "params")


def plain(value):
    """A value as JSON can hold it."""
    if isinstance(value, dict):
        return {str(name): plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(part) for part in value]
    if isinstance(value, np.number | np.bool) and value.dtype.kind != "m":
        return value.item()
    return value if isinstance(value, str | int | float | None) else str(value)


def facts(one):
    """What an object reports, through documented names alone."""
    match one:
        case list() | tuple():
            return [repr(part) for part in one]
        case fl.Predictor():
            return {"family": repr(one.family), "score": facts(one.score)}
        case fl.Summary():
            return {"family": repr(one.family), "rows": one.rows, "keys": one.keys}
        case fl.Evidence():
            return {"n": one.n, "log_e": facts(one.log_e), "p_value": facts(one.p_value)}
        case fl.ConfidenceSequence():
            return {"n": one.n, "bounds": facts(one.bounds) if one.is_keyed else one.bounds}
        case fl.Score():
            return {name: getattr(one, name) for name in TOTALS}
        case fl.Selector():
            return facts(one.result())
        case fl.Selection():
            scores = {name: facts(score) for name, score in one.scores.items()}
            named = ("criterion", "n", "missing", "best", "codelengths", "known_p_values")
            excluded = dict.fromkeys(one.excluded, True)
            return {"scores": scores, "excluded": excluded} | {n: getattr(one, n) for n in named}
        case fl.Selections():
            return one.to_dict() | {"each": [facts(one.selection(key)) for key in one["key"]]}
        case fl.Table():
            return one.to_dict()
        case fl.InvalidValue():
            return [one.row, one.value, one.reason]
        case fl.Forecast() | fl.Continuation() | fl.SelectionSummary():
            return type(one).__name__
    return one


def resumed(one, case):
    """What an object reports once it has met the rest of its case's rows."""
    x, by = case.rest()
    match one:
        case (earlier, later):
            earlier.append(later)
            return resumed(earlier, case)
        case fl.Predictor() | fl.Evidence() | fl.ConfidenceSequence() | fl.Selector():
            return {"rows": one.update(x, by=by), "after": facts(one)}
        case fl.Summary():
            total, later = fl.Predictor(one.family, **options_of(one)), fl.Predictor.after(one)
            total.learn(*case.first())
            later.learn(x, by)
            total.append(later)
            return facts(total)
        case fl.SelectionSummary():
            total, later = fl.Selector(None if case.is_open else NAMED), fl.Selector.after(one)
            total.update(*case.first())
            later.update(x, by)
            total.append(later)
            return facts(total)
        case fl.Forecast():
            return one.logpdf(x)
    return None


def options_of(summary):
    return {"half_life": 8} if summary.keys is not None else {}


def command_line(arguments, part, state):
    """The arguments that run a command on some rows, from and to the file `state`."""
    table = {"shop": SHOPS, "day": DAYS, "till": TWO[1], "sold": COUNTS, "size": SIZES}
    source = state.with_name("rows.csv")
    pd.DataFrame(table)[part].to_csv(source, index=False)
    output = state.with_name("out.csv")
    return [*arguments.split(), str(source), "--state", str(state), "-o", str(output)]


def lines():
    for name, case in CASES.items():
        one = case.make(*case.first())
        line = {"name": name, "pickle": base64.b64encode(pickle.dumps(one)).decode()}
        parts = one if isinstance(one, tuple) else (one,)
        if hasattr(parts[0], "to_json"):
            line["json"] = [(type(part).__name__, part.to_json()) for part in parts]
        line["facts"] = plain(facts(parts[0]))
        yield line | {"resumed": plain(resumed(one, case))}
    for name, (kind, arguments) in COMMANDS.items():
        with tempfile.TemporaryDirectory() as folder:
            state, texts = Path(folder, "state.json"), []
            for part in slice(STOP), slice(STOP, None):
                command = command_line(arguments, part, state)
                subprocess.run([sys.executable, "-m", "flatleader", *command], check=True)
                texts.append(state.read_text())
        after = plain(facts(kind.from_json(texts[1])))
        yield {"name": f"command, {name}", "state": texts[0], "resumed": after}


if __name__ == "__main__":
    text = "".join(json.dumps(line) + "\n" for line in lines())
    FIXTURES.write_bytes(gzip.compress(text.encode(), mtime=0))
