"""The `tiers` command: arguments and messages only. Each command imports what it runs."""

import gc
import os
import signal
import socket
import sys
import threading
import time
import warnings
from typing import Any

import click

from tiers import __version__
from tiers.cli import labels, measuring, models, recordings, variants
from tiers.cli.messages import say
from tiers.cli.segment import segment
from tiers.errors import TiersError, TiersWarning, unforeseen

_INTERRUPTED = 130
_FAREWELL = "Interrupted. Every file written is whole; align and decode resume when run again."
_GRACE = 1.5  # Seconds in which a run may tidy up after Ctrl-C.


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return self._invoke(ctx)
        except KeyboardInterrupt:
            say(_FAREWELL)
            ctx.exit(_INTERRUPTED)

    def _invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", TiersWarning)
                warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
                return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone.
        except (TiersError, OSError) as error:
            say(f"error: {error}")
        except Exception as error:
            say(f"error: {unforeseen(error)}")
        ctx.exit(1)


@click.group(
    cls=_Commands,
    commands=[
        recordings.demo,
        recordings.check,
        recordings.align,
        recordings.decode,
        recordings.recognize,
        *measuring.COMMANDS,
        *variants.COMMANDS,
        labels.plot,
        labels.score,
        labels.convert,
        models.train,
        models.adapt,
        segment,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="tiers")
def cli() -> None:
    """Align, label and measure speech on parallel phonetic tiers.

    An INPUT is an audio file, a folder, a manifest or a Kaldi data folder. The exit status is 0
    only when every input gave a result.
    """


def _stop_on_signals() -> None:
    """Python hears a signal only between compiled calls, and some libraries swallow it then."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while listener.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(_GRACE)
        os.write(2, f"{_FAREWELL}\n".encode())
        os._exit(_INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    _stop_on_signals()
    if sys.argv[1:2] not in (["train"], ["adapt"]):
        # Batches use one BLAS thread a process, and idle ones spin at start-up.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many lasting objects, which the collector would go through again and again.
    gc.set_threshold(400_000)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli(prog_name="tiers")
    finally:
        gc.freeze()  # Spares the collector's passes at exit.
