import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from nextstop.engine.accounts.push_keys import public_text
from nextstop.server.push import vapid
from nextstop.server.push.options import push_settings
from nextstop.server.settings import PushSettings, Settings
from tests.support.push_receiver import verified_claims

HOUR_S = 3600


def test_each_service_has_one_token_until_an_hour_before_it_expires():
    key = ec.generate_private_key(ec.SECP256R1())
    signer = vapid.Signer(key, "mailto:me@example.org")
    first = signer.authorization("https://a.test/1", 0)
    other = signer.authorization("https://b.test:8443/1", 0)
    assert signer.authorization("https://a.test/2", 11 * HOUR_S - 1) == first
    renewed = signer.authorization("https://a.test/1", 11 * HOUR_S)
    claims = [verified_claims(one, public_text(key)) for one in (first, other, renewed)]
    assert [(one["aud"], one["exp"] / HOUR_S) for one in claims] == [
        ("https://a.test", 12),
        ("https://b.test:8443", 12),
        ("https://a.test", 23),
    ]


@pytest.mark.parametrize(
    "host", ["localhost", "localhost:8443", "Pi.LOCAL", "pi.local.", "pi", "10.0.0.2", "[::1]"]
)
def test_a_local_name_is_never_the_contact(host, caplog):
    assert vapid.contact_of(Settings(f"https://{host}")) == vapid.NO_CONTACT
    push = push_settings(45, 0.5, f"mailto:me@{host}", None, None)
    assert "--push-contact is not used" in caplog.text
    assert vapid.contact_of(Settings("https://example.org", push=push)) == "https://example.org"


def test_the_operators_contact_comes_first_and_plain_http_never():
    push = PushSettings(contact="mailto:me@example.net")
    assert vapid.contact_of(Settings("https://example.org", push=push)) == "mailto:me@example.net"
    assert vapid.contact_of(Settings("http://example.org")) == vapid.NO_CONTACT
