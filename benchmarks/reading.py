"""Time and memory of `io.read` against `pandas.read_csv` on a 1,000 × 20,000 text matrix.

    python benchmarks/reading.py

Each reader runs in a process of its own and reads three times. Ratios above 1 favour `io.read`; processor time is
that of all threads.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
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
    read = partial(rs.io.read, genes="rows") if reader == "ours" else partial(pd.read_csv, index_col=0)
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch():
        while not done.wait(0.005):
            resident.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    seconds, processor_seconds = [], []
    for _ in range(3):
        result = None
        start, processor_start = time.perf_counter(), time.process_time()
        result = read(path)
        seconds.append(time.perf_counter() - start)
        processor_seconds.append(time.process_time() - processor_start)
        done.set()
    total = float(np.nansum(result.X if reader == "ours" else result.to_numpy()))
    memory = (max(resident) - resident[0]) / (8 * N_SAMPLES * N_GENES)
    times = {"first": seconds[0], "best": min(seconds), "processor": min(processor_seconds)}
    print(json.dumps(times | {"memory": memory, "total": total}))


def main():
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.csv"
        for name, layout in LAYOUTS.items():
            write(path, *layout)
            ours, theirs = (
                json.loads(subprocess.check_output([sys.executable, __file__, reader, path]))
                for reader in ("ours", "pandas")
            )
            np.testing.assert_allclose(ours["total"], theirs["total"])
            rows[name] = {
                "seconds": ours["best"],
                **{f"ratio, {kind}": theirs[kind] / ours[kind] for kind in ("best", "first", "processor")},
                "memory / matrix": ours["memory"],
            }
    print(pd.DataFrame(rows).T.round(2).to_string())


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
