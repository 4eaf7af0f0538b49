"""Limits on outliers, empty rows, and the report's correlations."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pcalab import PCA, PPCA, MixedPCA


def test_limits_of_a_wide_model_serve_new_rows_and_training_rows():
    random = np.random.default_rng(0)
    deviations = np.r_[50.0, 40.0, 30.0, np.ones(997)]
    new = random.normal(size=(1000, 1000)) * deviations
    rates = []
    for _ in range(20):
        X = random.normal(size=(50, 1000)) * deviations
        pca = PCA(10).fit(X).fit_limits(X)
        rates.append([pca.outliers(rows).flagged.mean() for rows in (new, X)])
    of_new, of_training = np.mean(rates, axis=0)
    assert 0.008 < of_new < 0.036 and of_training < 0.036


def test_an_empty_row_has_no_scores_or_distances():
    X = np.random.default_rng(1).normal(size=(60, 5))
    X[7] = np.nan
    model = PPCA(2).fit(X).fit_limits(X)
    found = model.outliers(X)
    for values in (*model.transform(X).T, found.t_squared, found.residual):
        assert list(np.flatnonzero(np.isnan(values))) == [7]


def table():
    random = np.random.default_rng(2)
    group = random.choice(3, size=200, p=[0.5, 0.3, 0.2])
    numbers = random.normal(size=(200, 4)) + np.outer(group, [2, 1, 0, -1]) + 3
    return pd.DataFrame(numbers, columns=list("abcd")).assign(g=np.array(list("xyz"))[group])


def heat_map(model, X):
    """The page's loadings by column, and whether it calls them correlations."""
    page = model.report(X).html.replace("\N{MINUS SIGN}", "-")
    rows = re.findall(r'<th title="([^"]+)">(.*?)</tr>', page)
    cells = {name: re.findall(r">([^<>]+)</td>", row) for name, row in rows}
    return pd.DataFrame(cells).astype(float), "is the correlation" in page


@pytest.mark.parametrize(
    "model",
    [MixedPCA(2), PCA(2, standardize=True), PCA(2, standardize=True, whiten="varimax")],
)
def test_loadings_that_are_called_correlations_are_correlations(model):
    X = table() if isinstance(model, MixedPCA) else table().drop(columns="g")
    scores = np.asarray(model.fit(X).transform(X))
    shown, is_called_so = heat_map(model, X)
    columns = pd.get_dummies(X, prefix_sep="=", dtype=float)
    assert is_called_so and set(shown) == set(columns)
    for name in columns:
        # They are shown to two decimals.
        assert_allclose(shown[name], np.corrcoef(columns[name], scores.T)[0, 1:], atol=0.0051)


def test_loadings_in_the_columns_own_units_are_not_called_correlations():
    X = table().drop(columns="g")
    assert not heat_map(PCA(2).fit(X), X)[1]
