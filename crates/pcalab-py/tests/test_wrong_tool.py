"""Diagnoses, their remedies, and the judge of embeddings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_allclose
from pcalab import PCA, KernelPCA, MixedPCA
from scipy.spatial.distance import pdist
from sklearn import datasets, manifold
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneOut, cross_val_score

PENGUINS = Path(__file__).parent / "../../pcalab-data/samples/penguins.csv"
ROLL, TURNS = datasets.make_swiss_roll(900, random_state=0)


def test_diagnose_gives_evidence_and_a_step_in_pythons_terms():
    X, y = datasets.load_wine(return_X_y=True, as_frame=True)
    found = {each.kind: each for each in PCA(1).fit(X).diagnose(X, y)}
    assert found["one-column"].columns == ["proline"] and "blind-to-target" in found
    assert "standardize=True" in PCA(1).fit(X).report(X).html
    assert [each.kind for each in PCA(2).fit(ROLL).diagnose(ROLL)] == ["curved"]


def test_isomap_is_scikit_learns_on_old_and_new_rows(tmp_path):
    old, new = ROLL[:800], ROLL[800:]
    ours = KernelPCA(2, kernel="isomap", n_neighbors=8).fit(old)
    theirs = manifold.Isomap(n_neighbors=8, eigen_solver="dense").fit(old)
    ours.save(tmp_path / "m.json")
    for rows in [old, new]:
        found = pcalab.load(tmp_path / "m.json").transform(rows)
        assert_allclose(np.abs(found), np.abs(theirs.transform(rows)), atol=1e-7)
    assert np.median(np.abs(ours.inverse_transform(ours.transform(new)) - new)) < 0.5


def test_mixed_pca_is_pca_of_weighted_indicators(tmp_path):
    frame = pd.read_csv(PENGUINS).dropna()
    numbers, ones = frame.select_dtypes("number"), pd.get_dummies(frame.iloc[:, :3]).astype(float)
    weighted = np.hstack([numbers / numbers.std(ddof=0), ones / np.sqrt(ones.mean())])
    expected = np.linalg.eigvalsh(np.cov(weighted.T, ddof=0))[::-1]
    mixed = MixedPCA().fit(frame)
    assert_allclose(mixed.explained_variance_, expected[:9])
    mixed.save(tmp_path / "m.json")
    shuffled = frame.iloc[:5, ::-1]
    assert_allclose(
        pcalab.load(tmp_path / "m.json").transform(shuffled), mixed.transform(frame)[:5]
    )
    assert pcalab.choose(frame, MixedPCA())["minka"] is None
    with pytest.raises(ValueError, match="'sex' is missing"):
        MixedPCA().fit(pd.read_csv(PENGUINS))


def test_the_baseline_of_discriminants_is_scikit_learns():
    X, y = (part[50:130] for part in datasets.load_iris(return_X_y=True))
    results = pcalab.evaluate(X[:, :2], y, folds=80).results
    ours = next(row["mean"] for row in results if row["features"] == "discriminants")
    theirs = cross_val_score(
        LinearDiscriminantAnalysis(solver="lsqr"), X[:, :2], y, cv=LeaveOneOut()
    )
    assert ours == pytest.approx(theirs.mean())


def test_embeddings_are_scored_by_the_usual_measures():
    methods = {"pca": PCA(), "broken": lambda X, k: X}
    found, broken = pcalab.compare_embeddings(ROLL, extra=methods, y=TURNS > 9)
    scores = found["embedding"]
    assert_allclose(
        found["trustworthiness"], manifold.trustworthiness(ROLL, scores, n_neighbors=10)
    )
    assert_allclose(found["distances"], np.corrcoef(pdist(ROLL), pdist(scores))[0, 1])
    assert 0.4 < found["accuracy"] < 0.9 and broken["status"] == "failed"
