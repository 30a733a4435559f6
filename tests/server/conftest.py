from contextlib import ExitStack

import pytest

from onhand.server.access import Access
from onhand.server.app import create_app
from onhand.server.served import Served
from tests.support.serving import serving


@pytest.fixture(scope="module")
def real(real_model):
    with serving(create_app(Served(real_model))) as client:
        yield client


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda model, queue_size=32, **options: stack.enter_context(
            serving(create_app(Served(model, ["gpt-4o"], queue_size), Access(**options)))
        )
