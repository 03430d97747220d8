"""What the two papers report."""

RSNR, MAD, IQR = "rsnr_mad rsnr_iqr", "rsnr_mad", "rsnr_iqr"
NOT_RSNR = "pos mrmr wilcoxon gclust"

# Hamraz et al.: the methods that their text names as best with 10, 20 and 30 genes
WINNERS = {
    ("colon", "rf"): ("mrmr", IQR, RSNR),
    ("colon", "svm"): (RSNR, RSNR, RSNR),
    ("leukemia", "rf"): (RSNR, RSNR, NOT_RSNR),
    ("leukemia", "svm"): ("wilcoxon", IQR, "wilcoxon"),
    ("leukemia", "knn"): (RSNR, RSNR, RSNR),
    ("srbct", "rf"): (RSNR, "pos wilcoxon", RSNR),
    ("srbct", "svm"): (MAD, "pos", MAD),
    ("dlbcl", "rf"): (MAD, MAD, MAD),
    ("dlbcl", "svm"): (RSNR, RSNR, RSNR),
    ("dlbcl", "knn"): ("pos", "pos", "pos"),
    ("tumorc", "rf"): (RSNR, RSNR, RSNR),
    ("tumorc", "svm"): (RSNR, RSNR, RSNR),
    ("tumorc", "knn"): (RSNR, RSNR, RSNR),
}

# Shahjaman et al.: the balanced accuracy of LDA, kNN, SVM and naive Bayes, by share of genes with an outlier
SIMULATION = {
    (0.0, "t_test"): (0.983, 0.960, 0.992, 0.985),
    (0.0, "sam"): (0.985, 0.972, 0.993, 0.992),
    (0.0, "robust_sam"): (0.980, 0.963, 0.991, 0.993),
    (0.05, "t_test"): (0.964, 0.952, 0.982, 0.961),
    (0.05, "sam"): (0.950, 0.962, 0.984, 0.973),
    (0.05, "robust_sam"): (0.982, 0.963, 0.990, 0.992),
    (0.2, "t_test"): (0.935, 0.928, 0.952, 0.947),
    (0.2, "sam"): (0.930, 0.915, 0.949, 0.933),
    (0.2, "robust_sam"): (0.980, 0.962, 0.990, 0.991),
    (0.35, "t_test"): (0.600, 0.660, 0.530, 0.620),
    (0.35, "sam"): (0.621, 0.632, 0.562, 0.633),
    (0.35, "robust_sam"): (0.974, 0.952, 0.982, 0.987),
}
COLON = {
    "t_test": (0.788, 0.745, 0.839, 0.817),
    "sam": (0.828, 0.766, 0.862, 0.825),
    "robust_sam": (0.834, 0.787, 0.914, 0.873),
}
PATHWAYS = {"DNA replication": 0.229, "Purine metabolism": 0.229}
