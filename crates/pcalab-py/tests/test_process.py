"""Threads, forks, signals and panics. Each test runs in an interpreter of its own."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")

START = """
import os, pickle, signal, threading, time
import numpy as np
import pcalab
from pcalab import PCA, KernelPCA, _core

X = np.random.default_rng(0).normal(size=(20_000, 50))

def threads():
    return len(os.listdir("/proc/self/task"))

def endless_fit():
    PCA(10, svd_solver="randomized", iterated_power=65_535).fit(np.tile(X, (10, 1)))
"""


def run(script):
    """The timeout only turns a hang into a failure."""
    program = START + textwrap.dedent(script)
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr


def test_ctrl_c_stops_a_fit_that_holds_no_lock():
    run("""
        before = threads()
        # This thread can send the signal only if the fit has let go of the interpreter.
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            endless_fit()
            raise SystemExit("it ran to the end")
        except KeyboardInterrupt:
            while threads() > before:
                time.sleep(0.01)
        assert PCA(2).fit(X).n_components_ == 2
    """)


def test_ctrl_c_stops_a_sweep_and_leaves_no_row_for_the_trial():
    run("""
        import tempfile
        out = tempfile.TemporaryDirectory()
        table = os.path.join(out.name, "results.csv")
        endless = {"name": "randomized", "iterations": 65_535}
        data = {"generator": "spectrum", "shape": "100000x50"}
        spec = {"backends": ["covariance", endless], "time_limit": float("inf"), "data": data}
        sweep, before = pcalab.sweep, threads()

        def interrupt():
            while not os.path.exists(table):
                time.sleep(0.01)
            time.sleep(0.2)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        try:
            sweep(spec, out=out.name)
            raise SystemExit("it ran to the end")
        except KeyboardInterrupt:
            while threads() > before:
                time.sleep(0.01)
        assert "randomized" not in open(table, encoding="utf-8").read()
    """)


def test_a_forked_child_can_fit_even_while_its_parent_does():
    run("""
        expected = PCA(3).fit_transform(X)
        threading.Thread(target=endless_fit, daemon=True).start()
        for _ in range(3):
            if os.fork() == 0:
                PCA(1).fit(X[:9, :2])
                os._exit(0 if (PCA(3).fit_transform(X) == expected).all() else 1)
            assert os.wait()[1] == 0
    """)


def test_threads_can_fit_at_once():
    run("""
        from concurrent.futures import ThreadPoolExecutor
        fit = lambda rows: PCA(3).fit_transform(X[:rows])
        sizes = [10, 20_000] * 8
        assert all(np.allclose(a, fit(n)) for a, n in zip(ThreadPoolExecutor(4).map(fit, sizes), sizes))
    """)


@pytest.mark.parametrize(("n_jobs", "variable", "count"), [(3, "1", 3), (None, "5", 5)])
def test_the_number_of_threads_can_be_set(n_jobs, variable, count):
    run(f"""
        os.environ["OMP_NUM_THREADS"], before = "{variable}", threads()
        PCA(2, n_jobs={n_jobs}).fit(X)
        assert threads() - before == {count}
    """)


def test_a_second_thread_leaves_no_pool_behind_for_a_fork_to_wait_on():
    run("""
        before, fitted = threads(), []

        def fit():
            # Its loadings are large enough to be rotated in parallel.
            pca = PCA(20, whiten="varimax", n_jobs=1).fit(X.reshape(40, -1)[:, :11_000])
            fitted.extend([pca, pickle.loads(pickle.dumps(pca)), pca.rotated_loadings_])
            PCA(2, n_jobs=1).fit(X[:50]).report(X[:50])
            pcalab.compare(X[:50], 2, backends=["svd"], n_jobs=1)._repr_html_()
            pcalab.choose(X[:50], PCA(n_jobs=1))._repr_svg_()

        def in_a_thread(work):
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()

        in_a_thread(fit)
        while threads() > before:
            time.sleep(0.01)
        pca, copy, expected = fitted
        if os.fork() == 0:
            signal.alarm(60)
            in_a_thread(lambda: fitted.append(copy.rotated_loadings_))
            os._exit(0 if np.allclose(fitted[3], expected) else 1)
        assert os.wait()[1] == 0
    """)


def test_threadpool_limits_are_honoured_and_lifted():
    run("""
        from threadpoolctl import threadpool_limits

        def workers():
            return pcalab.compare(X[:50], 2, backends=["svd"]).results[0]["threads"]

        os.environ["OMP_NUM_THREADS"] = "3"
        with threadpool_limits(1):
            before = threads()
            PCA(2).fit(X)
            assert threads() - before == 1
        with threadpool_limits(2, user_api="blas"):
            assert workers() == 2
        assert workers() == 3
        os.environ["OMP_NUM_THREADS"] = "4"
        assert workers() == 4
    """)


def test_workers_follow_a_change_of_affinity():
    run("""
        os.environ.pop("OMP_NUM_THREADS", None)
        others = set(os.listdir("/proc/self/task"))
        PCA(2).fit(X)
        core = {min(os.sched_getaffinity(0))}
        os.sched_setaffinity(0, core)
        for n_jobs in [None, -2]:
            PCA(2, n_jobs=n_jobs).fit(X)
            while threads() > len(others) + 1:
                time.sleep(0.01)
            (worker,) = set(os.listdir("/proc/self/task")) - others
            assert os.sched_getaffinity(int(worker)) == core
    """)


def test_a_forked_child_can_add_a_batch_while_its_parent_does():
    run("""
        pca, has_begun = pcalab.IncrementalPCA(2).partial_fit(X[:10]), threading.Event()

        class Endless:
            def __array__(self, *_, **__):
                has_begun.set()
                threading.Event().wait()

        threading.Thread(target=pca.partial_fit, args=[Endless()], daemon=True).start()
        has_begun.wait()
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(0 if pca.partial_fit(X[:10]).n_samples_seen_ == 20 else 1)
        assert os.wait()[1] == 0
    """)


@pytest.mark.parametrize("is_quick", [False, True])
def test_a_panic_is_an_exception(is_quick):
    run(f"""
        try:
            _core.provoke_panic({is_quick})
            raise SystemExit("no exception")
        except RuntimeError as error:
            assert "on request" in str(error)
        assert PCA(2).fit(X).n_components_ == 2
    """)
