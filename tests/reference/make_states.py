"""Writes states-v1.jsonl: saved state, with the data and the arguments that it came from.

Users keep such state for years. Add lines for a new family; once a format version is released,
never regenerate its lines.
"""

import json
from pathlib import Path

import numpy as np

import flatleader as fl

HERE = Path(__file__).parent
# Within the warm-up, and after it.
STOPS = (3, 17)


def build(case):
    """The family and the options of a line, which are written as in cases.jsonl."""
    options = dict(case["options"])
    if "start" in options:
        options["start"] = fl.Start(*options["start"])
    return getattr(fl, case["family"])(**case["args"]), options


def beyond_the_oracle():
    g = np.random.default_rng(0)
    counts, sizes = g.poisson(4, 40).tolist(), g.gamma(3, 2, 40).round(3).tolist()
    keys = [["north", None, 7, 2.5][code] for code in g.choice(4, 40, p=[0.7, 0.1, 0.1, 0.1])]
    for family, args, options, x, by in [
        ("NegativeBinomial", {}, {}, counts, None),
        ("Mixture", {"components": ["poisson", "geometric", "bernoulli"]}, {}, counts, None),
        ("Mixture", {"components": ["normal", "gamma"]}, {"half_life": 9}, sizes, keys),
        ("Categorical", {"categories": ["b", 1]}, {"half_life": 5}, ["b", 1, 1, "b"] * 10, None),
        ("FiniteFamily", {"features": [0, 1, 3, 4]}, {}, [count % 4 for count in counts], None),
        ("Bernoulli", {}, {"strategy": "kt"}, [count % 2 for count in counts], None),
        ("Bernoulli", {}, {"strategy": "snml"}, [count % 2 for count in counts], None),
        ("Poisson", {}, {"strategy": "bayes"}, counts, None),
        ("Poisson", {}, {}, counts, keys),
        ("LogNormal", {}, {"half_life": 12.5}, sizes, None),
    ]:
        yield {"family": family, "args": args, "options": options, "x": x, "by": by}


def lines():
    oracle = map(json.loads, (HERE / "cases.jsonl").read_text().splitlines())
    chosen = [case for case in oracle if case["label"] in ("ordinary", "fake outcome")]
    for case in [*chosen, *beyond_the_oracle()]:
        family, options = build(case)
        states = {}
        for stop in STOPS:
            predictor = fl.Predictor(family, **options)
            predictor.update(case["x"][:stop], by=case.get("by") and case["by"][:stop])
            states[stop] = json.loads(predictor.to_json())
        yield {**case, "states": states}


if __name__ == "__main__":
    (HERE / "states-v1.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines()))
