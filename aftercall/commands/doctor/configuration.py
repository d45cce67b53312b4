"""Checks that need nothing but the settings. They never show a secret's value."""

import os
from difflib import get_close_matches
from typing import get_args

from dotenv import dotenv_values

from aftercall.settings import Settings
from schemas.call import Provider
from streams.problems import Problem

_PREFIX = "AFTERCALL_"
_SHORTEST_TOKEN = 16
_SHORTEST_PASSWORD = 10


async def names(settings: Settings) -> tuple[str, list[Problem]]:
    """A misspelt setting is ignored, and so leaves its default in force."""
    fields = Settings.model_fields.items()
    known = [str(field.validation_alias or _PREFIX + name.upper()) for name, field in fields]
    given = {name.upper() for name in (*os.environ, *dotenv_values(".env", encoding="utf-8-sig"))}
    # Kubernetes adds variables such as AFTERCALL_SERVICE_HOST, so only near misses are reported.
    short = {name.removeprefix(_PREFIX): name for name in known}
    problems = [
        Problem(f"{name} is not a setting; did you mean {short[meant[0]]}?")
        for name in sorted(given - set(known))
        if name.startswith(_PREFIX)
        and (meant := get_close_matches(name.removeprefix(_PREFIX), short, n=1, cutoff=0.8))
    ]
    return "on Kafka and Redis" if settings.kafka_brokers else "embedded", problems


async def secrets(settings: Settings) -> tuple[str, list[Problem]]:
    signed = {
        name: secret for name in get_args(Provider) if (secret := settings.webhook_secret(name))
    }
    problems = [
        f"AFTERCALL_{name.upper()}_SECRET starts or ends with white space; remove it"
        for name, secret in signed.items()
        if secret.get_secret_value() != secret.get_secret_value().strip()
    ]
    if settings.allow_unsigned_webhooks:
        problems.append("unsigned webhooks are let in; unset AFTERCALL_ALLOW_UNSIGNED_WEBHOOKS")
    elif not signed:
        problems.append(
            "every webhook is refused; set your provider's secret, such as AFTERCALL_RETELL_SECRET"
        )
    if not settings.protected:
        problems.append(
            "the API and the console work only on loopback; "
            "set AFTERCALL_API_TOKEN or AFTERCALL_REVIEWERS"
        )
    if settings.reviewers and not settings.session_secret:
        problems.append(
            "reviewers are signed out by each restart, and by each other replica; "
            "set AFTERCALL_SESSION_SECRET"
        )
    ours = {"API_TOKEN": settings.api_token, "SESSION_SECRET": settings.session_secret}
    problems += [
        f"AFTERCALL_{name} is short enough to guess; make one with `openssl rand -hex 32`"
        for name, secret in ours.items()
        if secret and len(secret) < _SHORTEST_TOKEN
    ]
    problems += [
        f"{reviewer}'s password in AFTERCALL_REVIEWERS is under {_SHORTEST_PASSWORD} characters"
        for reviewer, password in settings.reviewers.items()
        if len(password) < _SHORTEST_PASSWORD
    ]
    if settings.kafka_brokers and settings.kafka_security_protocol == "SASL_PLAINTEXT":
        problems.append("calls go to Kafka unencrypted; use SASL_SSL, not SASL_PLAINTEXT")
    found = f"webhooks are taken from {', '.join(signed)}" if signed else ""
    return found, list(map(Problem, problems))
