"""How many threads to use where `n_jobs` does not say."""

import os

import threadpoolctl

from ._core import __version__, cores

MOST_THREADS = 1024


class Controller(threadpoolctl.LibController):  # type: ignore[misc]
    """Lets `threadpoolctl.threadpool_limits` reach pcalab's threads."""

    # pcalab does the work that scikit-learn gives to BLAS, so a limit on that is meant for it too.
    user_api = "blas"
    internal_api = "pcalab"
    filename_prefixes = ("_core",)
    check_symbols = ("PCALAB_CORE",)

    limit: int | None = None

    def get_num_threads(self) -> int:
        return default() or cores()

    def set_num_threads(self, num_threads: int) -> None:
        # A limit ends with a call that sets the old number again. That must leave no limit behind.
        is_usual = num_threads == (_from_environment() or cores())
        Controller.limit = None if is_usual else min(max(num_threads, 1), MOST_THREADS)

    def get_version(self) -> str:
        return __version__


def default() -> int:
    """The number of threads, or 0 for one on each core."""
    return Controller.limit or _from_environment()


def _from_environment() -> int:
    # joblib sets this in its workers, so that they do not each take every core.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(limit), MOST_THREADS) if limit.isdecimal() else 0


threadpoolctl.register(Controller)
