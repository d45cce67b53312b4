"""A dialer's whole use of aftercall: ask before each dial. It prints the leads to ring now."""

import argparse
import csv
import json
import os
import sys
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen


def ask(url: str, lead: dict[str, str]) -> dict:
    """Raises OSError if aftercall gives no answer, and no answer means no dial."""
    query = {name: lead[name] for name in ("lead_id", "campaign_id", "timezone") if lead.get(name)}
    request = Request(f"{url}/api/numbers/{quote(lead['phone'], safe='')}?{urlencode(query)}")
    if token := os.environ.get("AFTERCALL_API_TOKEN"):
        request.add_header("Authorization", f"Bearer {token}")
    with urlopen(request, timeout=10) as reply:
        return json.load(reply)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leads", help="a CSV file with the columns lead_id and phone")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    given = parser.parse_args()

    ringing = set()
    with open(given.leads, newline="", encoding="utf-8-sig") as file:  # noqa: PTH123
        for lead in csv.DictReader(file, restval=""):
            try:
                answer = ask(given.url.rstrip("/"), lead)
            except OSError as error:
                sys.exit(f"no answer from aftercall, so no more dials: {error}")
            if not answer["allowed"]:
                later = f" until {answer['not_before']}" if answer["not_before"] else ""
                print(f"skip {lead['lead_id']}: {' '.join(answer['reasons'])}{later}")
            elif answer["phone"] in ringing:
                # aftercall knows only calls that have ended.
                print(f"skip {lead['lead_id']}: its number is being rung")
            else:
                ringing.add(answer["phone"])
                print(f"dial {lead['lead_id']}: {answer['phone']}")  # Start the call here.


if __name__ == "__main__":
    main()
