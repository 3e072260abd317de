"""The app compiles its kernels in the background, in a process that shares the user's terminal."""

import warnings

import pytest

import tok
from tok.app.server.warm_up import warm_up


@pytest.mark.slow
def test_warming_up_warns_of_nothing():
    with warnings.catch_warnings():
        warnings.simplefilter("error", tok.TokWarning)
        warm_up()
