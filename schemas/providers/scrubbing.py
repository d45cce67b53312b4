"""Retell's marks for what it has scrubbed, such as `[person name 1]`, as our own placeholders."""

import re

_KINDS = {
    "person name": "NAME",
    "address": "ADDRESS",
    "email": "EMAIL",
    "phone number": "PHONE",
    "ssn": "SSN",
    "credit card": "CARD",
    "bank account": "BANK",
    "date of birth": "DOB",
    **dict.fromkeys(("passport", "driver license", "password", "pin", "medical id"), "ID"),
    "customer account number": "ID",
}
MARK = re.compile(rf"\[({'|'.join(_KINDS).replace(' ', '[ _]')}) ([0-9]{{1,4}})\]", re.I | re.A)


def with_placeholders(text: str) -> str:
    return MARK.sub(_placeholder, text) if "[" in text else text


def _placeholder(mark: re.Match[str]) -> str:
    return f"[{_KINDS[mark[1].lower().replace('_', ' ')]}_{int(mark[2])}]"
