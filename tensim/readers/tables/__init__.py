"""Delimited text and workbooks."""

from tensim.readers.tables.bookkeeping import leave_out_bookkeeping
from tensim.readers.tables.columns import assign_columns
from tensim.readers.tables.table import read_table, samples_of_rows
from tensim.readers.tables.workbook import read_workbook

__all__ = ["assign_columns", "leave_out_bookkeeping", "read_table", "read_workbook", "samples_of_rows"]
