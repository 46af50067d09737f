"""Whatever the caller has, as a column that the native module can read.

`column` reads outcomes for a model. `survey` looks at a column before any family is chosen, and
`frame_columns` splits a dataframe. Each library's containers are described in a module of their
own, which is imported only when one of them turns up.
"""

from flatleader._input.inputs import one_row, read_inputs
from flatleader._input.outcomes import Column, Survey, column, single, survey
from flatleader._input.recognise import frame_columns

__all__ = [
    "Column",
    "Survey",
    "column",
    "frame_columns",
    "one_row",
    "read_inputs",
    "single",
    "survey",
]
