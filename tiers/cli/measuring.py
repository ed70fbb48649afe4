"""The commands that measure."""

import sys
from pathlib import Path
from typing import Any

import click

import tiers
from tiers.cli import options
from tiers.cli.messages import finish, show_failure


@click.command()
@options.inputs
@options.textgrids
@options.output_table
@options.model
@options.text
@options.lexicons
@options.phones_given
@options.speaker_tiers
@click.option(
    "--pitch-range", type=(float, float), metavar="LOW HIGH", help="Where to look for F0, in Hz."
)
@click.option(
    "--formant-ceiling", type=float, metavar="HZ", help="Default: from the speaker's pitch."
)
@options.channel
@options.workers
def measure(output: Path | None, **settings: Any) -> None:
    """Measure each phone: duration, voicing, VOT, F0 and formants.

    Aligns first, unless --textgrids names a folder of TextGrids.
    """
    report = tiers.measure_corpus(output=output or sys.stdout, **settings, on_failure=show_failure)
    finish(report, "Measured")


COMMANDS = [measure]
