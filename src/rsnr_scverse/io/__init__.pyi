from ._read import read as read
from ._write_rds import write_rds as write_rds
from ._write_table import write_table as write_table
