import hashlib
import hmac
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from retell.lib.webhook_auth import symmetric

from aftercall.web.signatures import sign, verify
from schemas.call import Provider

SECRET = "key_test"
BODY = '{"event":"call_ended","note":"café"}'.encode()
NOW = datetime(2026, 12, 1, 17, 0, tzinfo=UTC)
STAMP = str(int(NOW.timestamp()))
every_provider = pytest.mark.parametrize("provider", get_args(Provider))


def digest(message):
    return hmac.new(SECRET.encode(), message, hashlib.sha256).hexdigest()


def test_retells_own_signer_is_accepted():
    signature = symmetric["sign"](BODY.decode(), SECRET, int(STAMP) * 1000)
    assert verify("retell", SECRET, {"x-retell-signature": signature}, BODY, NOW)
    assert sign("retell", SECRET, BODY, NOW) == {"x-retell-signature": signature}


def test_what_we_accept_from_elevenlabs_its_own_verifier_accepts():
    from elevenlabs.webhooks_custom import WebhooksClient

    now = datetime.now(UTC)
    headers = sign("elevenlabs", SECRET, BODY, now)
    assert verify("elevenlabs", SECRET, headers, BODY, now)
    event = WebhooksClient.construct_event(None, BODY.decode(), *headers.values(), SECRET)
    assert event["note"] == "café"


@pytest.mark.parametrize(
    ("provider", "headers"),
    [
        ("vapi", {"x-vapi-secret": SECRET}),
        ("vapi", {"authorization": f"Bearer {SECRET}"}),
        ("vapi", {"x-timestamp": STAMP, "x-signature": digest(f"{STAMP}.".encode() + BODY)}),
        (
            "vapi",
            {"x-timestamp": f"{STAMP}000", "x-signature": digest(f"{STAMP}000.".encode() + BODY)},
        ),
        ("bland", {"x-webhook-signature": digest(BODY)}),
        ("generic", {"aftercall-signature": f"t={STAMP},v1={digest(f'{STAMP}.'.encode() + BODY)}"}),
    ],
)
def test_the_documented_headers_pass_with_the_secret_alone(provider, headers):
    assert verify(provider, SECRET, headers, BODY, NOW)
    assert not verify(provider, SECRET + "x", headers, BODY, NOW)
    assert not verify(provider, SECRET[:-1], headers, BODY, NOW)


@every_provider
def test_forged_and_unsigned_webhooks_are_refused(provider):
    headers = sign(provider, SECRET, BODY, NOW)
    assert verify(provider, SECRET, headers, BODY, NOW)
    assert not verify(provider, SECRET, headers, BODY + b" ", NOW)
    assert not verify(provider, "another", headers, BODY, NOW)
    assert not verify(provider, SECRET, {}, BODY, NOW)


@every_provider
def test_an_empty_secret_admits_nobody(provider):
    assert not verify(
        provider, "", sign(provider, "", BODY, NOW) | {"x-vapi-secret": ""}, BODY, NOW
    )


@pytest.mark.parametrize(
    ("provider", "max_age_s"),
    [("retell", 300), ("vapi", 300), ("generic", 300), ("elevenlabs", 1800)],
)
def test_a_stale_signature_is_refused_and_cannot_be_redated(provider, max_age_s):
    headers = sign(provider, SECRET, BODY, NOW)
    ages = (-301, -300, max_age_s, max_age_s + 1)
    passes = [verify(provider, SECRET, headers, BODY, NOW + timedelta(seconds=s)) for s in ages]
    assert passes == [False, True, True, False]
    redated = {name: value.replace(STAMP, str(int(STAMP) + 1)) for name, value in headers.items()}
    assert not verify(provider, SECRET, redated, BODY, NOW)


odd_text = st.text(st.characters(exclude_categories=())) | st.sampled_from(["9" * 5000, "²", STAMP])


@every_provider
@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(stamp=odd_text, proof=odd_text)
def test_odd_headers_are_refused_and_never_raise(provider, stamp, proof):
    headers = {
        "x-retell-signature": f"v={stamp},d={proof}",
        "elevenlabs-signature": f"t={stamp},v0={proof}",
        "aftercall-signature": f"t={stamp},v1={proof}",
        "authorization": f"Bearer {proof}",
        "x-timestamp": stamp,
        **dict.fromkeys(("x-signature", "x-vapi-secret", "x-webhook-signature"), proof),
    }
    assert not verify(provider, SECRET, headers, BODY, NOW)
