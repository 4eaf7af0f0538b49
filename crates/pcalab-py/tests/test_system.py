"""What the package does about the files and the limits that it finds around it."""

import subprocess
import sys

import pcalab
import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's /proc")

UNDER_A_LIMIT = """
import resource
import numpy as np
from pcalab import PCA

X = np.random.default_rng(0).normal(size=(3000, 3000))
status = dict(line.split(":") for line in open("/proc/self/status"))
limit = 1024 * int(status["{usage}"].split()[0]) + 500_000_000
resource.setrlimit(resource.{kind}, (limit, limit))
try:
    PCA(svd_solver="svd", n_jobs=1).fit(X)
except MemoryError:
    print("refused")
print(PCA(2, n_jobs=1).fit(X[:, :50]).n_components_)
"""


@linux_only
@pytest.mark.parametrize(("kind", "usage"), [("RLIMIT_AS", "VmSize"), ("RLIMIT_DATA", "VmData")])
def test_a_fit_past_a_ulimit_is_a_memory_error(kind, usage):
    code = UNDER_A_LIMIT.format(kind=kind, usage=usage)
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert run.stdout == "refused\n2\n", run.stderr


def test_a_read_only_file_is_not_replaced(X, tmp_path):
    path = tmp_path / "locked"
    path.write_text("kept")
    path.chmod(0o444)
    fitted = pcalab.PCA(2).fit(X)
    for result in (fitted, fitted.report(X)):
        with pytest.raises(PermissionError, match="read-only"):
            result.save(path)
    assert path.read_text() == "kept"


@linux_only
def test_an_open_file_is_appended_to(X, tmp_path):
    path = tmp_path / "log"
    path.write_text("before\n")
    with path.open("a") as log:
        pcalab.PCA(2).fit(X).save(f"/dev/fd/{log.fileno()}")
    assert path.read_text().startswith('before\n{"format":"pcalab-model"')


def test_a_name_that_promises_another_format_is_refused(X, tmp_path):
    fitted = pcalab.PCA(2).fit(X)
    for result, name in [(fitted, "model.pkl"), (fitted.report(X), "report.pdf")]:
        with pytest.raises(ValueError, match="end its name in"):
            result.save(tmp_path / name)
    assert not list(tmp_path.iterdir())
