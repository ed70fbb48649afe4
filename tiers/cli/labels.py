"""The commands that take label files."""

from pathlib import Path
from typing import Any

import click

import tiers
from tiers.cli import options
from tiers.cli.messages import count, say, show_failure


@click.command()
@click.argument("audio", type=options.PATH)
@click.argument("textgrid", type=options.PATH)
@options.output("FILE", "A .png, .pdf or .svg file. Default: the recording's stem, as a PNG here.")
def plot(audio: Path, textgrid: Path, output: Path | None, **settings: Any) -> None:
    """Draw the tiers under a waveform and spectrogram."""
    from tiers.files import atomic_write
    from tiers.outputs import guard_output

    output = output or Path(f"{audio.stem}.png")
    guard_output(output, [audio, textgrid])
    figure = tiers.plot(tiers.read_annotation(textgrid), audio, **settings)
    with atomic_write(output) as temporary:
        figure.savefig(temporary, format=output.suffix[1:])
    click.echo(output)


@click.command()
@click.argument("reference", type=options.PATH)
@click.argument("hypothesis", type=options.PATH)
def score(reference: Path, hypothesis: Path) -> None:
    """Compare labels with reference labels, tier by tier."""
    click.echo(tiers.score(reference, hypothesis))


@click.command()
@click.argument("inputs", metavar="LABELS...", nargs=-1, required=True, type=options.PATH)
@options.output("FILE|DIR", "A label file, or a folder for one file a recording.", required=True)
@click.option(
    "--to",
    metavar="FORMAT",
    help="textgrid, short-textgrid, elan, htk, mlf, xwaves, timit, ctm, tsv or csv.",
)
@click.option("--tier", metavar="NAME", help="Write this tier alone.")
@click.option("--encoding", type=click.Choice(["utf-8", "utf-16"]), default="utf-8")
@click.option(
    "--sample-rate", type=click.IntRange(1), metavar="HZ", help="Of TIMIT files. Default: 16000."
)
def convert(**settings: Any) -> None:
    """Convert label files, or folders of them, to another format."""
    failed = []

    def on_failure(path: Path, error: Exception) -> None:
        failed.append(path)
        show_failure(path, error)

    written = tiers.convert(**settings, on_failure=on_failure)
    say(f"Wrote {count(len(written), 'file')}" + f"; {len(failed)} failed" * bool(failed) + ".")
    if failed:
        raise click.exceptions.Exit(1)
