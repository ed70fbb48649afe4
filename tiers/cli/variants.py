"""The commands that work on what was said: variable rules, and a person's corrections."""

import sys
from pathlib import Path
from typing import Any

import click

import tiers
from tiers.cli import options
from tiers.cli.messages import count, finish, say, show_failure, show_some


@click.command()
@options.inputs
@options.rules(required=True)
@options.output_table
@click.option(
    "--coded",
    type=options.PATH,
    metavar="TABLE",
    help="An earlier table in whose column coded you have written some 1s and 0s.",
)
@options.model
@options.text
@options.lexicons
@options.phones_given
@options.speaker_tiers
@options.force
@options.channel
@options.workers
def variants(output: Path | None, **settings: Any) -> None:
    """List each place where a rule could apply, with the probability that it did.

    A rule is a line such as `td: T D > - / consonant _ #`.
    """
    report = tiers.find_variants(output=output or sys.stdout, **settings, on_failure=show_failure)
    for rule, (tokens, rate) in report.rates.items():
        line = f"{rule}: applied to {rate:.0%} of {count(tokens, 'token')}"
        if agreement := report.agreements.get(rule):
            line += (
                f"; agrees with {agreement.after:.0%} of your {count(agreement.tokens, 'code')}, "
                f"cross-validated ({agreement.before:.0%} before refitting)"
            )
        say(line)
    finish(report, "Searched")


@click.command()
@options.inputs
@click.option(
    "--textgrids",
    type=options.PATH,
    metavar="DIR",
    required=True,
    help="The folder that align wrote, with your corrections.",
)
@options.model
@options.lexicons
@options.phones_given
@options.channel
@options.workers
def realign(**settings: Any) -> None:
    """Align again around the words and phones that you have corrected.

    What you set stays exactly. A copy is kept of each TextGrid that is rewritten.
    """
    report = tiers.realign_corpus(**settings, on_failure=show_failure)
    say(f"Realigned {count(len(report.rows), 'TextGrid')}" + (":" if report.rows else "."))
    show_some([f"  {path} (your version is now {copy.name})" for path, copy in report.rows])
    finish(report, "Looked for corrections in")


COMMANDS = [variants, realign]
