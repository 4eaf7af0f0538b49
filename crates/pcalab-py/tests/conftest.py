import os

import numpy as np
import pytest

# No calibration can be stored there.
os.environ["PCALAB_CACHE"] = os.devnull


@pytest.fixture
def X():
    """200 × 30, with a decaying spectrum and a mean away from the origin."""
    random = np.random.default_rng(0)
    axes, _ = np.linalg.qr(random.normal(size=(30, 30)))
    return random.normal(size=(200, 30)) * 0.8 ** np.arange(30) @ axes + 5
