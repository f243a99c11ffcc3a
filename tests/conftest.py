import pytest

import nextstop
from nextstop.simulation import simulate


@pytest.fixture(autouse=True)
def away_from_real_data(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTSTOP_HOME", str(tmp_path / "default-home"))
    monkeypatch.delenv("NEXTSTOP_DATABASE_URL", raising=False)


@pytest.fixture
def engine(tmp_path):
    with nextstop.open(tmp_path / "home") as opened:
        yield opened


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    """The check-ins of a small simulated town."""
    path = tmp_path_factory.mktemp("town") / "checkins.csv"
    simulate(people=15, days=60).checkin_table().write_csv(path)
    return path
