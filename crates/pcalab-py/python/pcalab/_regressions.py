"""The two tests for regressions."""

import json
from collections.abc import Mapping
from typing import Any

from . import _core, _options
from ._outside import outside_solvers
from ._sweep import FilePath, given_spec


class _Verdict:
    """It is true if the test passed. Printed, it is the command's summary."""

    def __init__(self, passed: bool, summary: str) -> None:
        self.passed = passed
        self._summary = summary

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self._summary.rstrip()

    def _repr_markdown_(self) -> str:
        return self._summary


class GateVerdict(_Verdict):
    """What `gate` found. It is true if the results passed, so it can be asserted.

    Attributes
    ----------
    passed : bool
    trials : int
        How many the baseline has.
    regressions, improvements : lists of dicts
        Each has the `trial`, the `measure`, its `baseline` and `result`, and any `limit`.
    new_trials : list of str
        Those that the baseline lacks, which were not checked.
    unverified : int
        How many read a file whose checksum the baseline does not record.
    """

    def __init__(self, fields: dict[str, Any], summary: str) -> None:
        super().__init__(not fields["regressions"], summary)
        self.trials: int = fields["trials"]
        self.regressions: list[dict[str, Any]] = fields["regressions"]
        self.improvements: list[dict[str, Any]] = fields["improvements"]
        self.new_trials: list[str] = fields["new_trials"]
        self.unverified: int = fields["unverified"]


class RegressVerdict(_Verdict):
    """What `regress` found. It is true if the new side passed, so it can be asserted.

    Attributes
    ----------
    passed : bool
    cases : list of dicts
        One for each problem and choice of settings, with the keys of the command's JSON.
    """

    def __init__(self, fields: dict[str, Any], summary: str) -> None:
        super().__init__(fields["passed"], summary)
        self.cases: list[dict[str, Any]] = fields["cases"]


def gate(
    baseline: FilePath,
    results: FilePath,
    *,
    error_factor: float | None = None,
    memory_factor: float | None = None,
) -> GateVerdict:
    """Hold one sweep's errors, passes and memory to those of another, as `pcalab gate` does.

    Parameters
    ----------
    baseline, results : path or Sweep
        A sweep's folder, its results.csv, or what `sweep` returned.
    error_factor, memory_factor : float or None
        The factors by which an error and the peak memory may grow; by default the command's.
    """
    fields, summary = _core.gate(baseline, results, error_factor, memory_factor)
    return GateVerdict(json.loads(fields), summary)


def regress(
    spec: FilePath | Mapping[str, Any],
    old: str,
    new: str,
    *,
    solvers: FilePath | None = None,
    extra: Mapping[str, Any] | None = None,
    rounds: int | None = None,
    n_jobs: int | None = None,
) -> RegressVerdict:
    """Test whether `new` is slower or less accurate than `old`, as `pcalab regress` does.

    Parameters
    ----------
    spec : path or dict
        A sweep's spec, which gives the problems.
    old, new : str
        The names of two solvers or backends.
    solvers, extra, n_jobs
        As for `sweep`.
    rounds : int or None
        How often the two take turns at each problem; by default as for the command.
    """
    if rounds is not None:
        rounds = _options.whole("rounds", rounds, 1)
    outside = outside_solvers(solvers, extra)
    threads = _options.threads(n_jobs)
    fields, summary = _core.regress(given_spec(spec), outside, (old, new), rounds, threads)
    return RegressVerdict(json.loads(fields), summary)
