"""The `rsnr-scverse` command."""

import sys
import warnings
from collections.abc import Sequence

from ._arguments import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    options = build_parser().parse_args(arguments)
    try:
        from ._run import run  # After parsing, so that --help is instant.

        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: print(f"Note: {message}", file=sys.stderr)
            run(options)
    except (ValueError, KeyError, TypeError, OSError) as error:
        print(f"rsnr-scverse: error: {error.args[0] if isinstance(error, KeyError) else error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("rsnr-scverse: interrupted.", file=sys.stderr)
        return 130
    return 0
