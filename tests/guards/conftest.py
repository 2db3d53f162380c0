import gc

import pytest


@pytest.fixture(autouse=True, scope="module")
def without_collections():
    """A check's time limit would count a collection of the test runner's whole heap."""
    gc.disable()
    yield
    gc.enable()
