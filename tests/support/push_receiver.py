"""A push service on loopback, and the browser behind it."""

import base64
import json
import os
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import http_ece
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from nextstop.engine.accounts.notifications import Subscription
from nextstop.engine.accounts.push_keys import base64url
from nextstop.server.push.sender import Sender

HOST = "push.test"  # a reserved name, which only the tests' own resolver knows


class Browser:
    def __init__(self, endpoint):
        self._key = ec.generate_private_key(ec.SECP256R1())
        form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        public, auth = self._key.public_key().public_bytes(*form), os.urandom(16)
        self.subscription = Subscription(endpoint, public, auth)
        keys = {"p256dh": base64url(public), "auth": base64url(auth)}
        self.json = {"endpoint": endpoint, "expirationTime": None, "keys": keys}

    def read(self, post):
        secret = self.subscription.auth
        return json.loads(http_ece.decrypt(post.body, private_key=self._key, auth_secret=secret))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        status = self.server.statuses.get(self.path, 201)
        if status == "hang":
            self.server.closing.wait()
        elif status != "hang up":
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", str(2**40))  # reading it would fail
            self.end_headers()
            self.wfile.write(self.server.reply)

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.posts, self.statuses, self.closing = [], {}, threading.Event()
        self.reply = b""
        self.url = f"http://127.0.0.1:{self.server_port}"
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            self.socket = tls.wrap_socket(self.socket, server_side=True)
            self.url = f"https://{HOST}:{self.server_port}"
            self.sender = Sender(
                resolve=lambda host: ["127.0.0.1"],
                allowed=lambda address: address.is_loopback,
                tls=ssl.create_default_context(cafile=certificate),
            )
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_bind(self):
        self.socket.bind(self.server_address)  # the usual one also looks up its own name
        self.server_port = self.socket.getsockname()[1]

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={HOST}")
    valid = now - timedelta(days=1), now + timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(private + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    return path


def verified_claims(authorization, public_key):
    def decoded(text):
        return base64.urlsafe_b64decode(text + "==")

    token, key = authorization.removeprefix("vapid t=").split(", k=")
    assert key == public_key
    signed, _, signature = token.rpartition(".")
    r, s = int.from_bytes(decoded(signature)[:32]), int.from_bytes(decoded(signature)[32:])
    ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), decoded(key)).verify(
        utils.encode_dss_signature(r, s), signed.encode(), ec.ECDSA(hashes.SHA256())
    )
    return json.loads(decoded(signed.split(".")[1]))
