"""Who is at the console: passwords, the signed cookie, CSRF tokens and the limit on attempts."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256

from itsdangerous import BadData, URLSafeSerializer

from aftercall.settings import Settings
from streams.clock import Clock
from streams.state.store import Store

COOKIE = "aftercall_session"
LIFETIME_S = int(timedelta(hours=12).total_seconds())

LOCKOUT_S = 300
# Attempts in that time. The tightest limit is the narrowest, so that one stranger cannot lock a
# reviewer out; the others stop one address trying many names, and many addresses trying one.
_FROM_ADDRESS, _AT_NAME_FROM_ADDRESS, _AT_NAME = 100, 5, 30

# An attempt is counted before its password is checked, so parallel attempts are limited too.
_ATTEMPT = """
for n, key in ipairs(KEYS) do
  local attempts = redis.call('INCR', key)
  if attempts == 1 then redis.call('EXPIRE', key, ARGV[1]) end
  if attempts > tonumber(ARGV[n + 1]) then return 0 end
end
return 1
"""


@dataclass(frozen=True, slots=True)
class Session:
    # CSRF tokens and holds on calls belong to this id.
    id: str
    # None until someone signs in.
    reviewer: str | None

    @classmethod
    def begin(cls, reviewer: str | None = None) -> "Session":
        return cls(secrets.token_hex(16), reviewer)


class TooManyAttempts(Exception):
    """The limit is reached, so the password was not checked."""


class Sessions:
    def __init__(self, settings: Settings, store: Store, clock: Clock) -> None:
        given = settings.session_secret
        self._secret = given.get_secret_value().encode() if given else secrets.token_bytes(32)
        self._signer = URLSafeSerializer(
            self._secret, salt=COOKIE, signer_kwargs={"digest_method": sha256}
        )
        # A name listed without a password must not be a way in.
        self._passwords = {
            name: password
            for name, secret in settings.reviewers.items()
            if name and (password := secret.get_secret_value())
        }
        self._store = store
        self._clock = clock

    @property
    def has_reviewers(self) -> bool:
        return bool(self._passwords)

    def cookie(self, session: Session) -> str:
        until = int(self._clock().timestamp()) + LIFETIME_S
        return self._signer.dumps(
            [session.id, session.reviewer, until, self._password_mac(session)]
        )

    async def resume(self, cookie: str) -> Session | None:
        """None for a cookie that is forged, expired, signed out or older than the password."""
        try:
            session_id, reviewer, until, password_mac = self._signer.loads(cookie)
        except BadData:
            return None
        session = Session(session_id, reviewer)
        if until <= self._clock().timestamp() or not _same(
            password_mac, self._password_mac(session)
        ):
            return None
        if reviewer and await self._store.run("EXISTS", self._ended_key(session)):
            return None
        return session

    async def sign_in(self, name: str, password: str, address: str) -> Session | None:
        named = sha256(name.encode()).hexdigest()
        counters = [f"console:tries:{who}" for who in (address, f"{named}:{address}", named)]
        limits = _FROM_ADDRESS, _AT_NAME_FROM_ADDRESS, _AT_NAME
        if not await self._store.script(_ATTEMPT, counters, LOCKOUT_S, *limits):
            raise TooManyAttempts
        # An unknown name takes the same steps as a wrong password.
        matches = _same(password, self._passwords.get(name, ""))
        if not (matches and name in self._passwords):
            return None
        await self._store.run("DEL", *map(self._store.key, counters[1:]))
        return Session.begin(name)

    async def sign_out(self, session: Session) -> None:
        """Remembered for as long as a copy of the cookie could last."""
        await self._store.run("SET", self._ended_key(session), 1, "EX", LIFETIME_S)

    def csrf_token(self, session: Session) -> str:
        return self._mac(f"csrf:{session.id}")

    def accepts_token(self, session: Session, token: str) -> bool:
        return _same(token, self.csrf_token(session))

    def _password_mac(self, session: Session) -> str:
        """Binds a cookie to the password that opened it, and reveals nothing of that password."""
        return self._mac(f"seal:{session.id}:{self._passwords.get(session.reviewer or '', '')}")

    def _mac(self, text: str) -> str:
        return hmac.new(self._secret, text.encode(), sha256).hexdigest()

    def _ended_key(self, session: Session) -> str:
        return self._store.key(f"console:signed-out:{session.id}")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(sha256(given.encode()).digest(), sha256(secret.encode()).digest())
