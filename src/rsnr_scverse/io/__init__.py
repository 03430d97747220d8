"""Read expression data from R, GEO and tables; write it back for R."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
