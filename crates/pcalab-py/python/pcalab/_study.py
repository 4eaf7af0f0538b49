"""How many components to keep, and whether PCA helps at all."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone

from . import _core, _options
from ._arrays import as_labels, refuse_operator
from ._classical import PCA
from ._estimator import Estimator


class Choices(Mapping[str, int | None]):
    """Each rule's k: 0 if no component stands out, and None if the rule cannot be used.

    Printed, it is a table. In a notebook it is the scree plot, with every rule on it.

    Attributes
    ----------
    variances, noise : lists of float
        The scree, and what parallel analysis holds it against.
    """

    def __init__(self, scree: _core.Scree) -> None:
        self._scree = scree
        fields = json.loads(scree.json())
        self._picks: dict[str, int | None] = {pick["rule"]: pick["k"] for pick in fields["picks"]}
        self.variances: list[float] = fields["variances"]
        self.noise: list[float] = fields["noise"]

    def __getitem__(self, rule: str) -> int | None:
        return self._picks[rule]

    def __iter__(self) -> Iterator[str]:
        return iter(self._picks)

    def __len__(self) -> int:
        return len(self._picks)

    def __repr__(self) -> str:
        return self._scree.text().rstrip()

    def _repr_svg_(self) -> str:
        return self._scree.svg()


def choose(
    X: ArrayLike,
    estimator: Estimator | None = None,
    *,
    variance: float = 0.95,
    sample_weight: ArrayLike | None = None,
) -> Choices:
    """Set the rules for k side by side.

    Parameters
    ----------
    X : array or sparse matrix of n × d
    estimator : one of pcalab's, or None
        The kind of PCA, such as `PCA(standardize=True)`. It is not changed.
    variance : float
        The share of the variance to set beside the rules.
    sample_weight : array of n, or None
        The rows' weights. If they are unequal, only "elbow" and "broken-stick" can be used.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> choose(load_wine().data, PCA(standardize=True))["parallel"]
    3
    """
    estimator = _ours(estimator)
    samples = estimator._training_samples(X, sample_weight)
    plan = estimator._plan(samples.rows.shape)
    options = estimator._library_options(plan)
    return Choices(_core.Scree(samples, plan.backend, options, variance))


class Evaluation:
    """What `evaluate` found. Printed, it is a table with a verdict.

    Attributes
    ----------
    earns_its_place : bool
        Whether PCA does better than the columns, or as well with at most half as many features.
    verdict, measure : str
        The grounds for that; and "accuracy" or "silhouette".
    results : list of dicts
        For each kind of features: features, k, mean, and the score on each of the folds.
    recommended : dict
        The one to use.
    """

    def __init__(self, content: str, text: str) -> None:
        self._text = text
        fields = json.loads(content)
        self.earns_its_place: bool = fields["earns_its_place"]
        self.verdict: str = fields["verdict"]
        self.measure: str = fields["measure"]
        self.results: list[dict[str, Any]] = fields["results"]
        self.recommended: dict[str, Any] = fields["recommended"]

    def __repr__(self) -> str:
        return self._text.rstrip()


def evaluate(
    X: ArrayLike,
    y: ArrayLike | None = None,
    estimator: Estimator | None = None,
    *,
    folds: int = 5,
    clusters: int | None = None,
) -> Evaluation:
    """Cross-validate a learner over k and whitening, against the same learner with no PCA.

    Parameters
    ----------
    X : array or sparse matrix of n × d
    y : array of n, or None
        The classes, for logistic regression. With None, k-means is scored by its silhouette.
    estimator : one of pcalab's, or None
        The kind of PCA, which is fitted afresh in each fold; `PPCA()` fills gaps. Its n_components,
        if that is a count, is the most that are tried; by default that is 50.
    folds : int
        They are stratified, and seeded by the estimator's random_state.
    clusters : int or None
        For k-means. None takes the best from 2 to 10.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> evaluate(*load_wine(return_X_y=True), PCA(standardize=True)).earns_its_place
    True
    """
    estimator = _ours(estimator)
    refuse_operator(X)
    rows, weights = estimator._training_samples(X)
    if weights is not None:
        raise ValueError("the rows have weights, which the learners and their scores cannot take")
    plan = estimator._plan(rows.shape)
    if estimator.n_components is None:
        plan = plan._replace(components=None)
    count = None if clusters is None else _options.whole("clusters", clusters, 2)
    targets = as_labels("y", y, rows.shape[0])
    options = estimator._library_options(plan)
    splits = _options.whole("folds", folds, 2, 100)
    return Evaluation(*_core.evaluate(rows, plan.backend, options, targets, count, splits))


def _ours(estimator: object) -> Estimator:
    if estimator is not None and not isinstance(estimator, Estimator):
        raise _options.refusal("estimator", estimator, "one of pcalab's, such as PCA()")
    return PCA() if estimator is None else clone(estimator)
