from ._all_bcrabl import all_bcrabl as all_bcrabl
