"""Remake the files behind `datasets.all_bcrabl` from Bioconductor's ALL package.

apt-get install r-bioc-all
python scripts/make_all_bcrabl.py
"""

import subprocess
import tempfile
import zipfile
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parents[1] / "src" / "rsnr_scverse" / "datasets" / "all_bcrabl_data"

EXPORT = """
suppressMessages(library(ALL))
data(ALL)
chosen <- ALL[, startsWith(as.character(ALL$BT), "B") & ALL$mol.biol %in% c("NEG", "BCR/ABL")]
samples <- with(pData(chosen), data.frame(
    sample = sampleNames(chosen), label = mol.biol, sex, age, stage = BT, remission, relapse,
    fusion_protein = `fusion protein`
))
write.table(samples, "samples.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
writeLines(featureNames(chosen), "probes.txt")
writeBin(as.vector(t(exprs(chosen))), "values.bin", size = 4, endian = "little")
invisible(file.copy(file.path(R.home("share"), "licenses", "Artistic-2.0"), "."))
"""


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        subprocess.run(["Rscript", "-"], input=EXPORT, text=True, cwd=scratch, check=True)
        for file in ("samples.tsv", "Artistic-2.0"):
            (FOLDER / file).write_bytes((scratch / file).read_bytes())
        # Grouping the first, second, third and fourth bytes of all values lets the similar ones compress.
        byte_planes = np.fromfile(scratch / "values.bin", np.uint8).reshape(-1, 4).T.copy()
        probes = np.array((scratch / "probes.txt").read_text().split(), dtype="S")
    # np.savez_compressed offers only deflate, which leaves the file above 3 MB.
    with zipfile.ZipFile(FOLDER / "expression.npz", "w") as archive:
        for name, array in {"byte_planes": byte_planes, "probes": probes}.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = zipfile.ZIP_LZMA
            with archive.open(member, "w") as stream:
                np.save(stream, array)


if __name__ == "__main__":
    main()
