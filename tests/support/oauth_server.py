"""An OAuth server on loopback that grants signed tokens to one client, and publishes its key."""

import json
import threading
import time
import uuid
from base64 import b64encode, urlsafe_b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256


def _part(value):
    raw = value if isinstance(value, bytes) else json.dumps(value).encode()
    return urlsafe_b64encode(raw).rstrip(b"=").decode()


class OAuthServer(ThreadingHTTPServer):
    def __init__(self, client_id, secret):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/token"
        self.authorization = f"Basic {b64encode(f'{client_id}:{secret}'.encode()).decode()}"
        self.lifetime_s, self.down = 3600, False
        # The form of each request that got a token.
        self.granted = []
        self._key = rsa.generate_private_key(65537, 2048)

    def key_set(self):
        modulus = self._key.public_key().public_numbers().n.to_bytes(256, "big")
        key = {"kty": "RSA", "kid": "1", "alg": "RS256", "e": "AQAB", "n": _part(modulus)}
        return json.dumps({"keys": [key]})

    def token(self):
        now = int(time.time())
        claims = {
            "sub": "ana",
            "aud": "kafka",
            "iat": now,
            "exp": now + 3600,
            "jti": uuid.uuid4().hex,
        }
        signed = f"{_part({'alg': 'RS256', 'kid': '1'})}.{_part(claims)}"
        return f"{signed}.{_part(self._key.sign(signed.encode(), padding.PKCS1v15(), SHA256()))}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        if server.down or self.headers["authorization"] != server.authorization:
            self.send_error(503 if server.down else 401)
            return
        server.granted.append(form)
        self.send_response(200)
        self.end_headers()
        grant = {"access_token": server.token(), "expires_in": server.lifetime_s}
        self.wfile.write(json.dumps(grant).encode())

    def log_message(self, *_):
        pass
