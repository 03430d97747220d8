import matplotlib as mpl

import rsnr_scverse as rs

mpl.use("Agg")
rs.settings.progress = False
