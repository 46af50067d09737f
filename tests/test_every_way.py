"""`by`, `time`, `season`, `exposure`, `trials` and `covariates` mean the same in every interface.

Each way is compared with the plain function on arrays, whose numbers other tests check.
"""

import io
import json

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import flatleader as fl
import flatleader.dask
import flatleader.polars


def shops():
    """Three shops' daily counts, interleaved, with a weekly cycle, a spike and a lasting rise."""
    rng, days = np.random.default_rng(7), np.arange(160).repeat(3)
    hours, visits = rng.uniform(8, 12, len(days)), rng.integers(900, 1000, len(days))
    rate = np.tile([4, 6, 9], 160) * (1 + 0.3 * (days % 7 > 4)) * (1 + (days >= 110))
    sold = rng.poisson(rate * hours)
    sold[240] = 700
    return pd.DataFrame(
        {
            "shop": np.tile(["a", "b", "c"], 160),
            "day": np.datetime64("2024-01-01", "us") + days.astype("m8[D]"),
            "sold": sold,
            "hours": hours,
            "visits": visits,
            "price": rng.normal(size=len(days)),
            "sky": rng.choice(["<1 okta", "dull", "wet"], len(days)),
            "offer": rng.choice(["no", "yes"], len(days)),
        }
    )


SHOPS = shops()
CHUNKS = slice(0, 100), slice(100, 101), slice(101, None)

# A family, and keywords whose text names a column.
FAMILIES = {
    "plain": ("poisson", {}),
    "exposure": ("poisson", {"exposure": "hours"}),
    "trials": ("binomial", {"trials": "visits"}),
    "covariates": ("poisson", {"covariates": ["price", "sky"], "exposure": "hours"}),
}
CLOCKS = {
    "time": ("auto", {"time": "day"}),
    "season": ("auto", {"season": (7,)}),
    "week": ("auto", {"time": "day", "season": ("week", 30)}),
}
SEASONAL_RATES = {"timed-rate": ("auto", {"time": "day", "exposure": "hours"})}
PLAIN_AND_SIZES = {name: FAMILIES[name] for name in ("plain", "exposure", "trials")}


class Case:
    """One question about the shops, in the words of each interface."""

    def __init__(self, family, keywords, is_keyed):
        self.family, self.names = family, dict(keywords) | ({"by": "shop"} if is_keyed else {})
        self.settings = {"season": self.names.pop("season")} if "season" in self.names else {}
        self.frame = SHOPS if is_keyed else SHOPS[SHOPS.shop == "a"].reset_index(drop=True)

    def columns(self, frame):
        return {"x": frame["sold"]} | {key: frame[name] for key, name in self.names.items()}

    def arrays(self, rows=slice(None)):
        return {
            key: {name: own[name].to_numpy() for name in own} if own.ndim > 1 else own.to_numpy()
            for key, own in self.columns(self.frame[rows]).items()
        }

    def whole(self):
        return self.arrays() | self.settings

    def containers(self):
        """The keywords as pandas and Polars columns, and as names in a dataframe."""
        used = np.hstack(["sold", *self.names.values()]).tolist()
        for frame in self.frame, pl.from_pandas(self.frame):
            yield self.columns(frame) | self.settings
            if self.names:
                yield {"x": frame[used]} | self.names | self.settings

    def in_containers(self, function, **asked):
        return {
            f"container {n}": function(**asked, **own) for n, own in enumerate(self.containers())
        }

    def streamed(self, stream, update):
        """The result of each chunk, and the stream, which is saved and loaded between them."""
        results = []
        for rows in CHUNKS:
            results.append(update(stream, self.arrays(rows)))
            stream = type(stream).from_json(stream.to_json())
        return results, stream

    def lazy(self):
        return self.columns(dd.from_pandas(self.frame, npartitions=3)) | self.settings

    def expression(self, method, *arguments, **keywords):
        call = getattr(pl.col("sold").flatleader, method)
        expression = call(*arguments, **keywords, **self.names, **self.settings)
        return pl.from_pandas(self.frame).select(expression).to_series()

    def printed(self, cli, command, *options):
        self.frame.to_csv("shops.csv", index=False)
        for key, value in (self.names | self.settings).items():
            for one in [value] if isinstance(value, str) else value:
                kind = "category" if one == "sky" else key.replace("covariates", "covariate")
                options += (f"--{kind}", one)
        return cli(command, "shops.csv", "--column", "sold", *options)

    def command(self, *arguments):
        return pd.read_csv(io.StringIO(self.printed(*arguments)))


def cases(*groups):
    each = {name: own for group in groups for name, own in group.items()}
    return pytest.mark.parametrize(
        "case",
        [
            pytest.param(Case(*own, is_keyed), id=name + "-by" * is_keyed)
            for name, own in each.items()
            for is_keyed in (False, True)
        ],
    )


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def check(expected, ways):
    """Merged summaries may round differently from one pass."""
    assert np.isfinite(expected).any()
    for way, found in ways.items():
        assert_allclose(np.asarray(found, float), expected, rtol=1e-9, atol=1e-9, err_msg=way)


@cases(FAMILIES, CLOCKS)
def test_losses(case, cli):
    stream = fl.Predictor(case.family, **case.settings)
    ways = {
        "stream": np.hstack(case.streamed(stream, lambda own, rows: own.update(**rows))[0]),
        "polars": case.expression("losses", case.family),
        "dask": fl.dask.losses(family=case.family, **case.lazy()).compute(),
        "command": case.command(cli, "score", "-f", case.family)["loss"],
    }
    ways |= case.in_containers(fl.losses, family=case.family)
    check(fl.losses(family=case.family, **case.whole()), ways)


@cases(FAMILIES, CLOCKS)
def test_tails(case, cli):
    asked = {"family": case.family, "side": "both", "log": True}
    expected, stream = fl.tails(**asked, **case.whole()), fl.Predictor(case.family, **case.settings)
    alerts = case.command(cli, "score", "-f", case.family, "--alert", 1).set_index("row")
    ways = {
        "stream": np.hstack(case.streamed(stream, lambda own, rows: own.watch(**rows)[1])[0]),
        "polars": case.expression("tails", **asked),
        "dask": fl.dask.tails(**asked, **case.lazy()).compute(),
        "command": alerts["log_tail"].reindex(range(1, len(expected) + 1)),
    }
    check(expected, ways)


@cases(FAMILIES, CLOCKS)
def test_evidence(case, cli):
    is_adaptive = case.family == "auto"
    asked = {"against": "poisson", "using": "auto"} if is_adaptive else {"against": case.family}
    stream = fl.Evidence(**asked, **case.settings)
    options = [word for name, value in asked.items() for word in (f"--{name}", value)]
    ways = {
        "stream": np.hstack(case.streamed(stream, lambda own, rows: own.update(**rows))[0]),
        "polars": case.expression("evidence", **asked),
        "dask": fl.dask.evidence(**asked, **case.lazy()).compute(),
        "command": case.command(cli, "evidence", *options)["log_e"],
    }
    ways |= case.in_containers(fl.evidence, **asked)
    check(fl.evidence(**asked, **case.whole()), ways)


@cases(PLAIN_AND_SIZES)
def test_confidence_sequence(case, cli):
    stream = fl.ConfidenceSequence(case.family)
    ways = {
        "stream": np.hstack(case.streamed(stream, lambda own, rows: own.update(**rows)[1])[0]),
        "polars": case.expression("confidence_sequence", case.family).struct["upper"],
        "dask": fl.dask.confidence_sequence(family=case.family, **case.lazy())[1].compute(),
        "command": case.command(cli, "confidence", "-f", case.family)["upper"],
    }
    ways |= case.in_containers(lambda **own: fl.confidence_sequence(family=case.family, **own)[1])
    check(fl.confidence_sequence(family=case.family, **case.whole())[1], ways)


@cases(FAMILIES, CLOCKS)
def test_bounds_are_where_the_tails_alert(case):
    stream, last = fl.Predictor(case.family, **case.settings), len(case.frame) - 1
    stream.watch(**case.arrays(slice(last)))
    stream, given = stream["c"] if stream.is_keyed else stream, case.arrays(slice(last, None))
    given = {key: own for key, own in given.items() if key not in ("x", "by")}
    _, upper = stream.bounds(1e-3, "upper", **given)
    inside, outside = (
        stream.watch([x], side="upper", learn=False, **given)[1] for x in (upper, upper + 1)
    )
    assert outside < np.log(1e-3) <= inside


@cases(PLAIN_AND_SIZES)
def test_compare(case, cli):
    case = Case(case.family, case.names | {"arm": "offer"}, "by" in case.names)
    chunks, _ = case.streamed(fl.Comparison(case.family), lambda own, rows: own.update(**rows))
    ways = {
        "stream": np.hstack([found["upper"] for found in chunks]),
        "polars": case.expression("compare", family=case.family).struct["upper"],
        "dask": fl.dask.compare(family=case.family, **case.lazy())["upper"].compute(),
        "command": case.command(cli, "compare", "-f", case.family)["upper"],
    }
    ways |= case.in_containers(lambda **own: fl.compare(family=case.family, **own)["upper"])
    check(fl.compare(family=case.family, **case.whole())["upper"], ways)


@cases(FAMILIES, CLOCKS)
def test_select(case, cli):
    families = {"auto": ["auto", "poisson"], "poisson": ["poisson", "negative_binomial"]}.get(
        case.family, ["binomial", "beta_binomial"]
    )

    def margin(found):
        return found["margin"] if "by" in case.names else found.margin

    options = "select", "-f", ",".join(families), "--format"
    ways = {
        f"container {place}": margin(fl.select(families=families, **keywords))
        for place, keywords in enumerate(case.containers())
    }
    if "by" in case.names:
        ways["command"] = case.command(cli, *options, "csv")["margin"]
    else:
        ways["command"] = json.loads(case.printed(cli, *options, "json"))["margin"]
    check(margin(fl.select(families=families, **case.whole())), ways)

    # One pass only estimates the best fit of an overdispersed rate, which "mdl" uses.
    has_inputs = bool(case.names.keys() - {"by", "time"})
    asked = {"families": families, "criterion": "flattened" if has_inputs else "mdl"}
    stream = fl.Selector(**asked, **case.settings)
    _, stream = case.streamed(stream, lambda own, rows: own.update(**rows))
    ways = {
        "stream": margin(stream.result()),
        "dask": margin(fl.dask.select(**asked, **case.lazy())),
    }
    check(margin(fl.select(**asked, **case.whole())), ways)


@cases(FAMILIES, CLOCKS)
def test_forecast(case, cli):
    expected = fl.forecast(horizon=3, **case.whole())
    _, stream = case.streamed(
        fl.Predictor("auto", **case.settings), lambda own, rows: own.learn(**rows)
    )
    ways = {
        "stream": stream.forecast(3),
        "dask": fl.dask.forecast(horizon=3, **case.lazy()),
        "command": case.command(cli, "forecast", "--horizon", 3),
        "saved": case.command(cli, "forecast", "--horizon", 3, "--state", "state.json"),
    }
    for place, keywords in enumerate(case.containers()):
        ways[f"container {place}"] = fl.forecast(horizon=3, **keywords)
    for name in "mean", "q0.1", "q0.9":
        check(expected[name], {way: found[name] for way, found in ways.items()})
    for found in ways.values() if "time" in case.names else ():
        assert_array_equal(np.array(found["time"], "M8[us]"), expected["time"])


@cases(PLAIN_AND_SIZES, CLOCKS, SEASONAL_RATES)
def test_monitor(case, cli):
    expected, lazy = fl.monitor(**case.whole()), fl.dask.monitor(**case.lazy())
    chunks, _ = case.streamed(fl.Monitor(**case.settings), lambda own, rows: own.update(**rows))
    ways = {
        "stream": np.hstack([found["tail"] for found in chunks]),
        "polars": case.expression("monitor").struct["tail"],
        "dask": lazy["tail"].compute(),
    }
    for place, keywords in enumerate(case.containers()):
        ways[f"container {place}"] = fl.monitor(**keywords)["tail"]
    check(expected["tail"], ways)

    written = case.command(cli, "monitor")
    written["row"] -= 1
    check(expected["tail"], {"dask's table": lazy.to_pandas()["tail"]})
    for name in "row", "severity":
        check(expected.incidents[name], {"dask": lazy.incidents[name], "command": written[name]})


@cases(PLAIN_AND_SIZES, CLOCKS, SEASONAL_RATES)
def test_changes(case, cli):
    expected, written = fl.changes(**case.whole()), case.command(cli, "changes")
    written["row"] -= 1
    ways = {f"container {n}": fl.changes(**own) for n, own in enumerate(case.containers())}
    for name in "row", "evidence":
        check(expected[name], {"command": written[name]} | {way: ways[way][name] for way in ways})


@pytest.mark.parametrize("name", [*PLAIN_AND_SIZES, *CLOCKS])
def test_a_key_is_a_series_of_its_own(name):
    together, alone = (Case(*(FAMILIES | CLOCKS)[name], is_keyed) for is_keyed in (True, False))
    family, first = alone.family, slice(None, None, 3)
    for function in fl.losses, fl.tails:
        found = function(family=family, **together.whole())[first]
        check(function(family=family, **alone.whole()), {function.__name__: found})
    found = fl.monitor(**together.whole())["tail"][first]
    check(fl.monitor(**alone.whole())["tail"], {"monitor": found})
    found = fl.changes(**together.whole())
    check(fl.changes(**alone.whole())["row"], {"changes": found["row"][found["key"] == "a"] / 3})
