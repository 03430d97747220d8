"""The HTML report. A file for each kind of result turns it into a `Part`, and `write` puts the parts on a page."""

from .write import write_report

__all__ = ["write_report"]
