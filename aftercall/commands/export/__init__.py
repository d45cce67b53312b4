"""`aftercall export`: records, labelled calls or the suppression list, in flat memory."""

from aftercall.commands.export.columns import Columns
from aftercall.commands.export.rows import Kind, column_types, dialled_columns, record_rows, rows
from aftercall.commands.export.selection import Selection

__all__ = ["Columns", "Kind", "Selection", "column_types", "dialled_columns", "record_rows", "rows"]
