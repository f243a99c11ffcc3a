import pytest

from tests.support.api import Api


@pytest.fixture
def api(engine):
    """A server in this process, with no background work, and three public places in a row."""
    engine.add_place("cafe", 40.730, -73.99, "Corner Cafe", "Café")
    engine.add_place("bar", 40.735, -73.99, "Corner Bar", "Bar")
    engine.add_place("park", 40.800, -73.99, "Long Park", "Park")
    return Api(engine)
