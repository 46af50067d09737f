"""Selection with exposure, trials or covariates: among families, and among sets of covariates.

No sketch of the outcomes stands for such rows, so each candidate reads them all. `contest` has the
rules, `whole` scores candidates on a column in memory, and `stream` on batches.
"""
