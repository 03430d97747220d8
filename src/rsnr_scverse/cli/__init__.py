"""The `rsnr-scverse` command."""

import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .. import settings
from ._arguments import as_options, build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    options = build_parser().parse_args(arguments)
    settings.progress &= not options.quiet and sys.stdout.isatty() and sys.stderr.isatty()

    def tell(kind: str, message: object) -> None:
        spelled = ", ".join(as_options(str(message), options.command))
        print(f"{kind}: {message}" + f"\nAs options of this command: {spelled}" * bool(spelled), file=sys.stderr)

    try:
        # After parsing, so that --help is instant.
        from ._predict import predict
        from ._run import run

        with _stopping_cleanly(), warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: tell("Note", message)
            {"run": run, "predict": predict}[options.command](options)
    except (ValueError, KeyError, TypeError, OSError) as error:
        tell("rsnr-scverse: error", error.args[0] if isinstance(error, KeyError) else error)
        return 1
    except KeyboardInterrupt as interruption:
        print("rsnr-scverse: interrupted.", file=sys.stderr)
        return 128 + next(iter(interruption.args), signal.SIGINT)
    return 0


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Treat a scheduler's SIGTERM and a closed terminal as Ctrl-C, so that temporary files are removed."""

    def interrupt(number: int, _frame: object) -> None:
        raise KeyboardInterrupt(number)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if is_main and hasattr(signal, name)]
    handled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]  # nohup ignores one
    for number in handled:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
