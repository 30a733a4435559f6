import pytest

from onhand.backends.loading import shared_weights
from tests.support.tiny import BACKENDS


@pytest.fixture(params=BACKENDS)
def weights(request, tiny_imported):
    return shared_weights(tiny_imported, request.param, threads=1).result()
