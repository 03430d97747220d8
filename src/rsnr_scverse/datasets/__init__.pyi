from ._all_bcrabl import all_bcrabl as all_bcrabl
from ._simulate import simulate_robust_sam as simulate_robust_sam
from ._simulate import simulate_rsnr as simulate_rsnr
from ._simulate_outliers import contaminate as contaminate
