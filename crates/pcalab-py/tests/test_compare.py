"""`compare`, and the solvers that it is handed."""

import numpy as np
import pandas as pd
import pcalab
import pytest
from sklearn import datasets, decomposition


def by_svd(X, k):
    X -= X.mean(axis=0)
    _, values, axes = np.linalg.svd(X, full_matrices=False)
    return axes[:k], values[:k] ** 2 / (len(X) - 1)


def by_name(found):
    return {row["backend"]: row for row in found}


@pytest.mark.parametrize("standardize", [False, True])
def test_outside_solvers_are_judged_like_any_other(X, standardize):
    sketch = decomposition.PCA(svd_solver="randomized", iterated_power=0, n_oversamples=1)
    extra = {
        "right": by_svd,
        "either order": lambda X, k: by_svd(X, k)[::-1],
        "sklearn": decomposition.PCA(svd_solver="full"),
        "nested": pcalab.PCA(),
        "sketch": sketch,
        "divides by n": lambda X, k: (by_svd(X, k)[0], by_svd(X, k)[1] * 199 / 200),
        "skips the first": lambda X, k: tuple(part[1:] for part in by_svd(X, k + 1)),
        "short axes": lambda X, k: (1e-12 * np.eye(k, 30), by_svd(X, k)[1]),
        "transposed": lambda X, k: (by_svd(X, k)[0].T, by_svd(X, k)[1]),
        "raises": lambda X, k: 1 / 0,
        "nothing": lambda X, k: None,
    }
    before = X.copy()
    rows = by_name(pcalab.compare(X, 3, backends=["svd"], extra=extra, standardize=standardize))
    assert [row["status"] for row in rows.values()] == ["ok"] * 5 + ["inaccurate"] * 4 + [
        "failed"
    ] * 3
    assert rows["divides by n"]["value_error"] == pytest.approx(1 / 200)
    assert "the divisor n, not n − 1" in rows["divides by n"]["reason"]
    assert "skips the true PC1" in rows["skips the first"]["reason"]
    assert rows["short axes"]["subspace_error"] > 0.1
    assert "30 × 3 components" in rows["transposed"]["reason"]
    assert "ZeroDivisionError" in rows["raises"]["reason"]
    assert rows["right"]["seconds"] > 0
    assert rows["svd"]["peak_bytes"] > 0
    assert (X == before).all() and sketch.n_components is None


def test_mixed_small_axes_fail_where_lapack_and_arpack_pass():
    X = datasets.load_breast_cancer().data.astype("float32")

    def mixed(X, k):
        axes, variances = by_svd(X.astype(float), k)
        turn = np.linalg.qr(np.random.default_rng(0).normal(size=(5, 5)))[0]
        return np.vstack([axes[:5], turn @ axes[5:]]), variances

    extra = {name: decomposition.PCA(svd_solver=name) for name in ("full", "arpack")}
    rows = by_name(pcalab.compare(X, 10, backends=["auto"], extra={**extra, "mixed": mixed}))
    assert [row["status"] for row in rows.values()] == ["ok", "ok", "ok", "inaccurate"]
    assert "PC6 to PC10 are turned into one another" in rows["mixed"]["reason"]


def test_an_incremental_fit_of_f32_spectra_is_off_where_svd_is_right():
    random = np.random.default_rng(0)
    axes = np.linalg.qr(random.normal(size=(60, 60)))[0]
    deviations = np.r_[1, 2e-5 * 0.97 ** np.arange(59)]
    X = ((random.normal(size=(300, 60)) * deviations) @ axes).astype("float32")
    extra = {"batches": decomposition.IncrementalPCA(batch_size=50)}
    svd, batches = pcalab.compare(X, 10, backends=["svd"], extra=extra)
    assert (svd["status"], batches["status"]) == ("ok", "inaccurate")


def test_the_result_prints_converts_and_draws(X, tmp_path):
    found = pcalab.compare(X, 2, backends=["svd"], extra={"<script>": by_svd})
    assert "200 × 30" in str(found) and f"Use `{found.recommended}`" in repr(found)
    assert (
        list(found.to_frame().backend) == list(pd.DataFrame(found).backend) == ["svd", "<script>"]
    )
    assert len(found.to_frame("components")) == 4
    html = found._repr_html_()
    assert html.count("<svg") == 4 and "<script" not in html and "<body" not in html
    found.save(tmp_path / "report")
    assert len(pd.read_csv(tmp_path / "report/results.csv")) == 2


def test_it_reads_a_sample_or_a_file(tmp_path):
    (tmp_path / "data.csv").write_text("name;a;b\nx;1,5;2\ny;2,5;1\nz;4;7\n")
    assert pcalab.compare(tmp_path / "data.csv", backends="svd")[0]["columns"] == 2
    assert pcalab.compare(sample="wine", backends="svd")[0]["rows"] == 178


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backends": ["qr"]}, "choose from auto"),
        ({"settings": {"steps": 1}}, "no setting `steps`"),
        ({"extra": {"svd": by_svd}}, "another name"),
        ({"extra": {"mine": "PCA"}}, "an estimator or a function"),
        ({"k": 31}, "from 1 to 30"),
    ],
)
def test_bad_options_are_refused(X, options, message):
    with pytest.raises(ValueError, match=message):
        pcalab.compare(X, **options)
