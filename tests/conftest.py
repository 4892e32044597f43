import os

# Tests run in several processes at once, and each would otherwise start a BLAS thread for every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)
