"""`sweep`, `merge`, `gate` and `regress`."""

import csv
import gc
import subprocess
import sys
from pathlib import Path

import numpy as np
import pcalab
import pytest

DATA = {"generator": "spectrum", "shape": "60x12", "condition": [10, 100]}
SPEC = {"backends": ["svd", "krylov"], "k": 3, "repeats": 1, "threads": 1, "data": [DATA]}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def subspace_iteration(X, k, steps=0):
    X = X - X.mean(axis=0)
    basis = np.random.default_rng(0).normal(size=(X.shape[1], k + 2))
    for _ in range(steps + 1):
        basis, _ = np.linalg.qr(X.T @ (X @ basis))
    _, values, turn = np.linalg.svd(X @ basis, full_matrices=False)
    return turn[:k] @ basis.T, values[:k] ** 2 / (len(X) - 1)


def with_steps(steps):
    return {"mine": pcalab.Solver(subspace_iteration, settings={"steps": steps})}


def errors(rows):
    return [(row["trial"], float(row["value_error"])) for row in rows]


def test_a_dict_gives_the_command_s_results():
    found = pcalab.sweep({**SPEC, "seeds": np.arange(2), "title": None}, out="mine", format="pdf")
    command = [sys.executable, "-m", "pcalab", "sweep", "mine/manifest.json", "--out", "again"]
    subprocess.run(command, check=True, capture_output=True)
    with open("again/results.csv", encoding="utf-8") as table:
        assert errors(found) == errors(csv.DictReader(table))
    assert found.files[0].read_bytes().startswith(b"%PDF")
    assert [found[0][key] for key in ("k", "standardize", "low_rank")] == [3, False, None]
    assert found.to_frame().groupby("backend")["seconds"].count().to_dict() == {
        "krylov": 4,
        "svd": 4,
    }


def test_generate_makes_the_data_of_a_sweep():
    seen = []

    def spy(X, k):
        seen.append(X.copy())
        return subspace_iteration(X, k)

    data = {"generator": "genotypes", "shape": "20x30", "fst": 0.1}
    pcalab.sweep({"backends": "spy", "seeds": [5], "k": 2, "data": data}, extra={"spy": spy})
    assert np.array_equal(seen[0], pcalab.generate(**data, seed=5).data)


def test_settings_of_an_extra_solver_are_axes_and_a_rerun_needs_it():
    spec = {**SPEC, "backends": {"name": "mine", "steps": [0, 200]}}
    found = pcalab.sweep(spec, extra={"mine": subspace_iteration}, out="first")
    assert [row["status"] for row in found] == ["inaccurate", "ok"] * 2
    with pytest.raises(ValueError, match="`solvers` or `extra`"):
        pcalab.sweep("first/manifest.json", out="again")
    again = pcalab.sweep(found, out="again", extra={"mine": subspace_iteration})
    assert (errors(again), again.notes) == (errors(found), [])
    with pytest.raises(ValueError, match="fresh=True"):
        pcalab.sweep(spec, extra=with_steps(1), out="first")
    assert len(pcalab.sweep(spec, extra=with_steps(1), out="first", fresh=True)) == 4


def test_a_file_of_solvers_and_a_file_of_data():
    Path("mine.py").write_text(
        "import numpy as np\n"
        "def solve(X, k):\n"
        "    values, axes = np.linalg.eigh(np.cov(X.T))\n"
        "    return axes.T[::-1][:k], values[::-1][:k]\n"
    )
    Path("solvers.toml").write_text(
        f"[mine]\npython = 'mine.py:solve'\ninterpreter = '{sys.executable}'"
    )
    Path("2024").write_text("a,b,c\n1,5,2\n4,-9,1\n2,2,8\n7,3,3\n0,9,4\n")
    data = {"file": Path("2024"), "na": -9, "missing": "mean"}
    (row,) = pcalab.sweep({"backends": "mine", "k": 2, "data": data}, solvers="solvers.toml")
    assert (row["status"], row["data"], row["rows"]) == ("ok", "2024", 5)


def test_shards_merge_into_the_whole():
    shards = [pcalab.sweep(SPEC, shard=shard) for shard in ["1/2", (2, 2)]]
    assert errors(pcalab.merge(shards, "all")) == errors(pcalab.sweep(SPEC))
    assert pcalab.merge(shards[:1], "half").notes[0].startswith("no folder has 2 trials")
    folder = shards[0].folder
    del shards
    gc.collect()
    assert not folder.exists()


def test_the_gate_and_the_paired_test_catch_a_loss_of_accuracy():
    spec = {**SPEC, "backends": "mine", "data": {**DATA, "condition": 10}}
    good, bad = (pcalab.sweep(spec, extra=with_steps(steps)) for steps in (8, 0))
    assert pcalab.gate(good, good.folder / "results.csv")
    verdict = pcalab.gate(good, bad)
    assert not verdict
    assert "value_error" in [change["measure"] for change in verdict.regressions]

    extra = {"mine": with_steps(8)["mine"], "new": with_steps(0)["mine"]}
    verdict = pcalab.regress(spec, "mine", "new", extra=extra, rounds=10)
    assert not verdict
    assert "less-accurate" in verdict.cases[0]["findings"]
    assert "less accurate" in repr(verdict)


@pytest.mark.parametrize(
    ("spec", "keys", "error", "message"),
    [
        (3, {}, ValueError, "the path of a file, or a dict"),
        ("absent.toml", {}, FileNotFoundError, "absent.toml"),
        ({**SPEC, "seed": 1}, {}, ValueError, "no key `seed`"),
        ({**SPEC, "backends": [subspace_iteration]}, {}, TypeError, "`backends` holds"),
        (SPEC, {"shard": 2}, ValueError, "such as 2/4"),
        (SPEC, {"format": "gif"}, ValueError, "gif"),
        ({**SPEC, "figures": {"x": "k", "colour": 1}}, {}, ValueError, "colour"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(spec, keys, error, message):
    with pytest.raises(error, match=message):
        pcalab.sweep(spec, out="out", **keys)
    assert not Path("out").exists()
