"""Process-wide options."""

from dataclasses import dataclass


@dataclass(slots=True)
class Settings:
    """Options that hold for every call, as in ``rs.settings.progress = False``."""

    progress: bool = True
    """Show a bar for work that lasts over two seconds, and a notice when kernels are compiled."""


settings = Settings()
