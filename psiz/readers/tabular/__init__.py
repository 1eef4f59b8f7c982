"""From a file's bytes to a table of text that knows its lines."""

from psiz.readers.tabular.loading import read_table
from psiz.readers.tabular.table import Table

__all__ = ["Table", "read_table"]
