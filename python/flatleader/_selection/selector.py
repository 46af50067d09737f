"""Select on a stream, or on a whole column at once."""

from collections.abc import Iterable
from typing import Any, Unpack

from flatleader._columns import column
from flatleader._model import Options, model, thread_count
from flatleader._score import Score
from flatleader._selection.contest import Criterion, contest
from flatleader._selection.result import Selection
from flatleader._selection.rules import Profile, kind_of
from flatleader.families import FamilyLike


class Selector:
    """`select` for data that arrive in batches. Any split into batches gives the same result."""

    def __init__(
        self,
        families: Iterable[FamilyLike] | None = None,
        *,
        criterion: Criterion = "mdl",
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._contest = contest(families, criterion, options)
        self._threads = thread_count(threads)
        self._native = self._contest.start()

    def update(self, x: Any) -> None:
        """Learn a batch."""
        reader = next(filter(None, self._contest.runners.values()), model("normal"))
        self._native.feed(column(x, reader).values, self._threads)

    def result(self) -> Selection:
        """The selection so far."""
        profile = Profile(*self._native.profile(0))
        kind, contest = kind_of(profile), self._contest
        standings = self._native.standings(0, contest.entered[kind])
        codelengths, scores, excluded = {}, {}, dict(contest.refused)
        for name, standing in zip(contest.runners, standings, strict=True):
            if isinstance(standing, str):
                excluded[name] = contest.sitting_out[kind].get(name, standing)
            else:
                codelengths[name], scores[name] = standing[0], Score(name, *standing[2])
        ranked = dict(sorted(codelengths.items(), key=lambda item: item[1]))
        return Selection(contest.criterion, profile.n, profile.missing, ranked, scores, excluded)


def select(
    x: Any,
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    threads: int | None = None,
    **options: Unpack[Options],
) -> Selection:
    """Rank distributions by how briefly they describe `x`."""
    selector = Selector(families, criterion=criterion, threads=threads, **options)
    selector.update(x)
    return selector.result()
