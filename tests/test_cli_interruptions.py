"""The command on a full disk and under a scheduler's signal: one line, and no file left behind."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")

CASES = Path(__file__).parent / "io" / "cases"
SCRIPT = """
import resource, signal, sys
from rsnr_scverse import cli
from rsnr_scverse.cli import _output

write_results = _output.write_results

def write_under_fault(*arguments, **options):
    {fault}
    return write_results(*arguments, **options)

_output.write_results = write_under_fault
sys.exit(cli.main())
"""
FAULTS = {
    "full disk": (
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))",
        1,
        "File too large: 'out/result.h5ad'",
    ),
    "SIGTERM": ("_output._save = lambda *_: signal.raise_signal(signal.SIGTERM)", 143, "interrupted."),
}


@pytest.mark.parametrize("name", FAULTS)
def test_an_earlier_result_stays_and_nothing_else(name, tmp_path):
    fault, status, message = FAULTS[name]
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "result.h5ad").write_text("earlier")
    arguments = ["run", CASES / "log_values.tsv", "--obs", CASES / "depth_samples.csv", "--groupby", "arm"]
    arguments += ["--out", "out", "--n-splits", "0", "--quiet"]
    command = [sys.executable, "-c", SCRIPT.format(fault=fault), *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    assert done.stderr.strip().endswith(message)
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {"result.h5ad": "earlier"}
