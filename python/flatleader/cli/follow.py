"""Feed a source to a learner, and keep its saved state in step with the rows written."""

import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pyarrow as pa

from flatleader._errors import InvalidValue
from flatleader.cli import signals
from flatleader.cli.errors import Refusal
from flatleader.cli.read import Batch, Columns, Source, read_batches
from flatleader.cli.state import Learner, resumed
from flatleader.cli.write import Destination, Format, check_distinct, row_writer

# The least time between saves, and how many times as long as a save the next one waits.
_SAVE_SECONDS, _SAVE_SPACING = 1.0, 10


def follow(
    source: Source,
    destination: Destination,
    state: Path | None,
    fresh: Learner,
    step: Callable[[Learner, Batch], pa.RecordBatch | None],
    columns: Columns | None = None,
    *,
    finish: Callable[[Learner], pa.RecordBatch | None] = lambda _: None,
    every_column: bool = False,
    labelled: bool | frozenset[str] = False,
    learn: bool = True,
    piped: Format = "csv",
) -> Learner:
    """Write the rows that `step` makes of each batch, then those of `finish`.

    The learner is `fresh`, or the one saved in `state`, which is left as it is unless `learn`.
    From files, the output and the state change only if all goes well. A pipe cannot be read again,
    so there the state is also saved at intervals, on a signal and before a bad row.
    A `step` that raises `InvalidValue` must have changed nothing.
    """
    check_distinct(input=source.paths, output=destination.path, state=state)
    format, is_live = destination.chosen_format(piped), source.is_live
    saves_early = is_live and learn and state is not None
    is_whole_so_far = format not in ("parquet", "feather") and not destination.codec
    done = saved_rows = 0
    is_in_step, due = True, time.monotonic() + _SAVE_SECONDS
    stop: BaseException | None = None

    def advance(batch: Batch) -> None:
        nonlocal done, is_in_step
        with signals.held() if saves_early else nullcontext():
            is_in_step = False
            try:
                rows = step(saved.learner, saved.matched(batch))
            except InvalidValue as error:
                is_in_step = True
                if is_live and error.row:
                    advance(batch.head(error.row))
                raise batch.blame(error, columns) from None
            if rows is not None:
                write(rows)
            done, is_in_step = done + len(batch), True

    def save_if_due() -> None:
        nonlocal saved_rows, due
        if saves_early and is_whole_so_far and done > saved_rows and time.monotonic() >= due:
            with signals.held():
                start = time.monotonic()
                saved.save(after=output.publish)
                now = time.monotonic()
                saved_rows, due = done, now + max(_SAVE_SECONDS, _SAVE_SPACING * (now - start))

    with (
        resumed(state, fresh, source, columns or {}, learn) as saved,
        destination.opened() as output,
        ExitStack() as ending,
    ):
        with (
            destination.packed(output) as stream,
            row_writer(stream, format, at_once=is_live) as write,
        ):
            try:
                with read_batches(
                    source,
                    columns,
                    every_column=every_column,
                    labelled=labelled,
                    progress=not destination.on_terminal,
                    idle=save_if_due,
                    saved_keys=saved.keys.spellings,
                ) as batches:
                    for batch in batches:
                        advance(batch)
                        save_if_due()
                if (last := finish(saved.learner)) is not None:
                    write(last)
                if saves_early:  # The end of a pipe and a signal often come together.
                    ending.enter_context(signals.held())
            except (Refusal, signals.Stopped) as error:
                is_kept = output.is_public or (saves_early and isinstance(error, signals.Stopped))
                if not (is_live and done and is_in_step and is_kept):
                    raise
                ending.enter_context(signals.held())
                stop = error
        with signals.held():
            saved.save(after=output.publish)
    if stop:
        if saves_early:
            stop.add_note(f"{state} has learnt the {done:,} row{'s' * (done != 1)} before that")
        raise stop
    return saved.learner
