"""Time and memory of `io.read` against `pandas.read_csv` on a 1,000 × 20,000 text matrix.

    python benchmarks/reading.py

Each reading runs in a process of its own, after the imports. Times are the best of three, taken in turns.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import rsnr_scverse as rs

N_SAMPLES, N_GENES = 1_000, 20_000
# Name: shape in the file, the format of a value, the quote around IDs, the share of missing values
LAYOUTS = {
    "genes in rows": ((N_GENES, N_SAMPLES), "{:.5f}", "", 0),
    "samples in rows": ((N_SAMPLES, N_GENES), "{:.5f}", "", 0),
    "R's write.csv, 1% NA": ((N_GENES, N_SAMPLES), "{:.15g}", '"', 0.01),
    "counts": ((N_GENES, N_SAMPLES), "{:.0f}", "", 0),
}


def write(path, shape, number, quote, missing):
    rng = np.random.default_rng(0)
    rows = [
        ",".join("NA" if rng.random() < missing else number.format(value) for value in row)
        for row in rng.lognormal(2, 1, (50, shape[1]))
    ]
    with path.open("w") as file:
        file.write(",".join(["id", *(f"{quote}c{column}{quote}" for column in range(shape[1]))]) + "\n")
        file.writelines(f"{quote}r{row}{quote},{rows[row % len(rows)]}\n" for row in range(shape[0]))


def measure(reader, path):
    read = rs.io.read if reader == "ours" else lambda path: pd.read_csv(path, index_col=0)
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch():
        while not done.wait(0.005):
            resident.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    result = read(path)
    seconds = time.perf_counter() - start
    done.set()
    total = np.nansum(result.X if reader == "ours" else result.to_numpy())
    print(json.dumps({"seconds": seconds, "bytes": max(resident) - resident[0], "total": float(total)}))


def main():
    print(f"{'layout':<22}{'io.read':>9}{'pandas':>9}{'speed-up':>10}   peak memory / matrix (ours, pandas)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.csv"
        for name, layout in LAYOUTS.items():
            write(path, *layout)
            runs = {"ours": [], "pandas": []}
            for reader in [*runs] * 3:
                runs[reader].append(
                    json.loads(subprocess.check_output([sys.executable, __file__, reader, path]))
                )
            np.testing.assert_allclose(runs["ours"][0]["total"], runs["pandas"][0]["total"])
            ours, theirs = (min(run["seconds"] for run in runs[reader]) for reader in runs)
            memory = [
                max(run["bytes"] for run in runs[reader]) / (8 * N_SAMPLES * N_GENES) for reader in runs
            ]
            times = f"{ours:>8.2f}s{theirs:>8.2f}s{theirs / ours:>9.2f}x"
            print(f"{name:<22}{times}   {memory[0]:.1f}, {memory[1]:.1f}")


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
