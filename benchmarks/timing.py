"""Clocks, a memory gauge and tables for the speed benchmarks."""

import threading
import time

import psutil


def seconds(work, repeats=3):
    """Return the shortest of some runs. With more than one, the first may pay for compiling."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def seconds_and_peak(work):
    """Return one run's time, and the most resident memory that it adds, in GB."""
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch():
        while not done.wait(0.01):
            resident.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    elapsed = seconds(work, 1)
    done.set()
    return elapsed, (max(resident) - resident[0]) / 1e9


def show(title, columns, rows):
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}", flush=True)
    for row in rows:
        print(
            f"| {' | '.join(f'{cell:.3g}' if isinstance(cell, float) else str(cell) for cell in row)} |",
            flush=True,
        )
