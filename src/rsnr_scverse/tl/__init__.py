"""Tools: rank genes, estimate the error, fit and apply a panel, find pathways."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
