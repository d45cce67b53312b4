"""One request to an endpoint, signed as Standard Webhooks says."""

import base64
import hmac
import os
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import aiohttp

from schemas.webhooks import Endpoint, signing_key
from streams.webhooks.schedule import Reply


def open_session(timeout_s: float) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(total=timeout_s),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"user-agent": "aftercall"},
    )


def signed_headers(endpoint: Endpoint, event_id: str, body: bytes, now: datetime) -> dict[str, str]:
    timestamp = str(int(now.timestamp()))
    signed = f"{event_id}.{timestamp}.".encode() + body
    digests = (hmac.digest(signing_key(secret), signed, "sha256") for secret in endpoint.secret)
    return {
        "webhook-id": event_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(f"v1,{base64.b64encode(d).decode()}" for d in digests),
    }


async def post(
    session: aiohttp.ClientSession, endpoint: Endpoint, event_id: str, body: bytes, now: datetime
) -> Reply:
    """The answer's body is never read, so its size and speed do not matter."""
    # Not application/cloudevents+json, which many receivers would leave unparsed.
    headers = signed_headers(endpoint, event_id, body, now) | {"content-type": "application/json"}
    url = endpoint.url.get_secret_value()
    try:
        async with session.post(url, data=body, headers=headers, allow_redirects=False) as answer:
            wait_s = retry_after_s(answer.headers.get("retry-after", ""), now)
            note = ", a redirect, which is not followed" if 300 <= answer.status < 400 else ""
            return Reply(answer.status, f"HTTP {answer.status}{note}", wait_s)
    except (aiohttp.ClientError, OSError, ValueError) as error:  # A timeout is an OSError too.
        return Reply(None, _cause(error))


def retry_after_s(header: str, now: datetime) -> float | None:
    """It is a number of seconds or a date."""
    if header.isascii() and header.isdigit():
        return float(header)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(header)
        return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds())
    return None


def _cause(error: Exception) -> str:
    """An error's own text can quote the address."""
    match error:
        case TimeoutError():
            return "no answer in time"
        case aiohttp.ClientConnectorDNSError():
            return "the host name is not known"
        case aiohttp.ClientConnectorCertificateError():
            return "the certificate is not trusted"
        case aiohttp.ClientSSLError():
            return "TLS failed"
        case aiohttp.ServerDisconnectedError():
            return "the connection closed with no answer"
        case OSError(errno=int(number)) if number > 0:
            return os.strerror(number).lower()
    return f"the request failed: {type(error).__name__}"
