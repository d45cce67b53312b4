"""Calls out of files as people have them. docs/files.md lists the forms."""

from aftercall.files.reading import CallFiles, JsonRecords, Row

__all__ = ["CallFiles", "JsonRecords", "Row"]
