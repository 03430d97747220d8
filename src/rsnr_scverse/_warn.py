"""Warnings that point at the user's code."""

import sys
import warnings
from pathlib import Path


def warn(message: str) -> None:
    """Warn at the user's line, however deep in the package this is called."""
    package, level, frame = str(Path(__file__).parent), 2, sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, UserWarning, stacklevel=level)
