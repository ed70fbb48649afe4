"""Arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)

inputs = click.argument("corpus", metavar="INPUT...", nargs=-1, required=True, type=PATH)
model = click.option(
    "--model",
    metavar="MODEL",
    help="A model file, or large for the most accurate model. Default: the bundled one.",
)
text = click.option("--text", help="The transcript, in place of a file beside the recording.")
channel = click.option(
    "--channel",
    type=click.IntRange(1),
    metavar="N",
    help="Use one channel (1 is left), not the mix.",
)
tier_set = click.option("--tier-set", type=PATH, metavar="FILE", help="Tiers of your own.")
phones_given = click.option("--phones", is_flag=True, help="Transcripts are phones, not words.")
textgrids = click.option(
    "--textgrids", type=PATH, metavar="DIR", help="Use the corrected TextGrids in this folder."
)
speaker_tiers = click.option(
    "--speaker-tier",
    "speaker_tiers",
    multiple=True,
    metavar="NAME",
    help="Of a transcript with tiers, this one is speech. Repeat for several.",
)
force = click.option(
    "--force", is_flag=True, help="Give every word an interval, and refuse no transcript."
)


def rules(**settings: Any) -> Callable[[Any], Any]:
    help = "Variable rules, or english for the usual English ones."
    return click.option("--rules", metavar="FILE", help=help, **settings)


def output(metavar: str, help: str, **settings: Any) -> Callable[[Any], Any]:
    return click.option("-o", "--output", type=PATH, metavar=metavar, help=help, **settings)


output_folder = output("DIR", "The folder for the TextGrids.", required=True)
output_table = output("FILE", "A .tsv or .csv file. Default: standard output.")


def lexicons(command: Any) -> Any:
    command = click.option(
        "--letters", type=PATH, metavar="FILE", help="Pronounce by a table of Grapheme and IPA."
    )(command)
    command = click.option(
        "--language",
        metavar="CODE",
        help="Pronounce this language's spelling: es, fr, hi... or auto, by a manifest's column.",
    )(command)
    command = click.option(
        "--phone-set",
        type=click.Choice(["arpabet", "sampa", "ipa", "brent", "custom"], case_sensitive=False),
        metavar="NAME",
        help="The symbols of the lexicon, or of transcribed phones: arpabet, sampa, ipa or custom.",
    )(command)
    return click.option(
        "--lexicon",
        type=PATH,
        multiple=True,
        metavar="FILE",
        help="Pronunciations of your own. Repeat for several; the last wins.",
    )(command)


def _connect(context: click.Context, _: click.Parameter, address: str | None) -> None:
    if address is not None:
        from tiers.util.parallel import cluster

        context.with_resource(cluster(address))


def workers(command: Any) -> Any:
    command = click.option(
        "--scheduler",
        metavar="ADDRESS",
        expose_value=False,
        callback=_connect,
        help="Run on the Dask cluster at this address.",
    )(command)
    return click.option(
        "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Processes. Default: every core."
    )(command)
