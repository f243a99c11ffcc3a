from functools import partial

import pytest

from nextstop.core import checks
from nextstop.core.errors import InputError
from tests.support.api import Api

APP, PATH = "https://app.example", "/v1/users/ada/recommendations"
ALLOWED = "access-control-allow-origin"


@pytest.mark.only_on("sqlite")
def test_a_named_origin_may_use_a_bearer_token_and_never_a_cookie(engine):
    api = Api(engine, cors_origins=(APP,))

    def preflight(origin, headers):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": headers}
        return api.client().options(PATH, headers={"Origin": origin, **asked})

    granted = preflight(APP, "authorization,content-type")
    answer, refusal = (x.post(PATH, headers={"Origin": APP}) for x in (api.ada, api.client()))
    assert [x.status_code for x in (granted, answer, refusal)] == [200, 200, 401]
    for reply in granted, answer, refusal:
        assert reply.headers[ALLOWED] == APP
        assert "access-control-allow-credentials" not in reply.headers
    assert "Retry-After" in refusal.headers["access-control-expose-headers"]
    assert preflight(APP, "x-requested-with").is_error

    for other in "https://app.example.net", "http://app.example", f"{APP}:8443", "null":
        assert ALLOWED not in preflight(other, "authorization").headers
        assert ALLOWED not in api.ada.post(PATH, headers={"Origin": other}).headers


def test_origins_are_spelt_as_browsers_spell_them():
    checked_origin = partial(checks.origin, "--cors-origin")
    assert checked_origin("HTTPS://App.Example:443/") == APP
    for same in "http://localhost:5173", "capacitor://localhost", "http://[::1]:443":
        assert checked_origin(same) == same
    for bad in "*", "null", "app.example", "https://*.example", f"{APP}/x", f"{APP},{APP}":
        with pytest.raises(InputError, match="--cors-origin"):
            checked_origin(bad)
