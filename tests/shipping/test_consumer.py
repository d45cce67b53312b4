"""The example dialer, run as its README says."""

import sys

from tests.shipping.programs import ROOT, attempt
from tests.support.calls import WRONG_NUMBER, retell
from tests.support.servers import Aftercall, environment

PHONE = "+14155550122"


def test_it_dials_only_what_is_allowed_and_nothing_without_an_answer(tmp_path):
    leads = tmp_path / "leads.csv"
    leads.write_text(f"lead_id,phone\nana,{PHONE}\nbo,(415) 555-0122\ncy,{PHONE}\ndi,\n")
    served = Aftercall(tmp_path, api_token="a-token", calling_hours="00:00-24:00")

    def dial():
        command = sys.executable, ROOT / "examples/consumer/dial.py", leads, "--url", served.url
        return attempt(*command, env=environment(api_token="a-token"))

    with served:
        served.post(retell(*WRONG_NUMBER, to_number=PHONE, metadata={"lead_id": "ana"}))
        served.record("call_1")
        assert dial().stdout.splitlines() == [
            "skip ana: wrong_number",
            f"dial bo: {PHONE}",
            "skip cy: its number is being rung",
            "skip di: unreadable_number",
        ]
    stopped = dial()
    assert (stopped.returncode, stopped.stdout) == (1, "")
