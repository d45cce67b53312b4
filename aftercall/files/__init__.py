"""Calls out of files as people have them. docs/files.md lists the forms."""

from aftercall.files.reading import CallFiles, JsonRecords, Row
from aftercall.files.rows import RowFiles

__all__ = ["CallFiles", "JsonRecords", "Row", "RowFiles"]
