from ._write_table import write_table as write_table
