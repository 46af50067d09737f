"""Times the whole surface beside its peers, and prints the tables of the manual."""

import argparse
import secrets
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # For the registry of families.

import changes
import command_line
import forecasting
import interfaces
import kernels
import limits
import mixtures
import monitoring
import peeking
import regression
import regression_checks
import selection
import tables
import tails

SECTIONS = {
    "headline": kernels.HEADLINE,
    "floors": kernels.FLOORS,
    "families": kernels.EVERY_FAMILY,
    "costs": kernels.COSTS,
    "tails": tails.SPEED,
    "calibration": tails.CALIBRATION,
    "peeking": peeking.SPEED,
    "betting": peeking.WIDTHS,
    "levels": peeking.LEVELS,
    "power": peeking.POWER,
    "selection": tables.SELECTION,
    "defaults": selection.DEFAULTS,
    "selection-sizes": selection.SIZES,
    "dispersion": mixtures.DISPERSION,
    "evidence": mixtures.EVIDENCE,
    "selection-memory": selection.MEMORY,
    "forecasts": forecasting.FORECASTS,
    "keyed": tables.KEYED,
    "steps": interfaces.STEPS,
    "sizes": interfaces.BY_SIZE,
    "changes": changes.SPEED,
    "changes-growth": changes.GROWTH,
    "changes-false": changes.FALSE,
    "limits": limits.LIMITS,
    "regression": regression.SPEED,
    "rates": regression.RATES,
    "regression-accuracy": regression.ACCURACY,
    "monitor": monitoring.SPEED,
    "regression-tails": regression_checks.CALIBRATION,
    "regression-evidence": regression_checks.EVIDENCE,
    "commands": command_line.COMMANDS,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="fresh by default"
    )
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}.\n")
    for name in arguments.only:
        for line in SECTIONS[name].markdown(arguments.seed):
            print(line, flush=True)


if __name__ == "__main__":
    main()
