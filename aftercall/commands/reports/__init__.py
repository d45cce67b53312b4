"""The work behind `aftercall report` and the console's page of reports."""

from aftercall.commands.reports.keys import report_keys
from aftercall.commands.reports.loading import load_report, report_on_files

__all__ = ["load_report", "report_keys", "report_on_files"]
