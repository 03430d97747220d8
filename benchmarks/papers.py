"""Rerun the experiments of Hamraz et al. (RSNR) and Shahjaman et al. (robust SAM).

    python benchmarks/papers.py [STEP ...] [--quick [N]] [--out results/papers]

Each step writes its tables and figures as it ends. The last one, `claims`, sets the tables that it finds in
the output folder beside the published results.
"""

import argparse
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import papers_claims
import papers_colon
import papers_rsnr
import papers_simulation

import rsnr_scverse as rs

STEPS = {
    "rsnr-arrays": papers_rsnr.run_arrays,
    "rsnr-simulation": papers_rsnr.run_simulation,
    "sam-simulation": partial(papers_simulation.run, setting="paper"),
    "sam-harder": partial(papers_simulation.run, setting="harder"),
    "sam-colon": papers_colon.run_classification,
    "sam-enrichment": papers_colon.run_enrichment,
    "claims": papers_claims.run,
}


@dataclass(frozen=True)
class Rerun:
    out: Path
    most_repeats: int | None
    annotated_colon: Path | None
    gene_sets: list[Path]

    def repeats(self, published):
        return min(published, self.most_repeats or published)

    def save_table(self, table, name):
        rs.io.write_table(table, self.out / f"{name}.tsv")

    def save_figure(self, figure, name):
        figure.savefig(self.out / f"{name}.png", dpi=100)
        plt.close(figure)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"{', '.join(STEPS)}; by default all")
    parser.add_argument(
        "--quick", type=int, nargs="?", const=2, metavar="N", help="at most N splits or data sets; 2 if no N"
    )
    parser.add_argument("--out", type=Path, help="by default results/papers, or results/papers-quick")
    parser.add_argument("--annotated-colon", type=Path, help="for sam-enrichment: the Colon matrix with var['symbol']")
    parser.add_argument("--gene-sets", type=Path, nargs="+", default=[], help="for sam-enrichment: GMT files")
    options = parser.parse_args(arguments)
    if unknown := [step for step in options.steps if step not in STEPS]:
        parser.error(f"no step is called {', '.join(unknown)}; choose from {', '.join(STEPS)}")
    if bool(options.annotated_colon) != bool(options.gene_sets):
        parser.error("--annotated-colon and --gene-sets go together")
    if options.quick is not None and options.quick < 1:
        parser.error("--quick needs at least 1")
    out = options.out or Path("results/papers-quick" if options.quick else "results/papers")
    out.mkdir(parents=True, exist_ok=True)
    rerun = Rerun(out, options.quick, options.annotated_colon, options.gene_sets)
    plt.switch_backend("Agg")
    rs.settings.progress = False
    for step in options.steps or STEPS:
        start = time.process_time()
        STEPS[step](rerun)
        print(f"{step}: {time.process_time() - start:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main()
