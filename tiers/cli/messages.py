"""What commands say on standard error."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Sequence
from operator import itemgetter
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from tiers.batch.report import Report

_MOST_SHOWN = 10


def say(message: object) -> None:
    # On a terminal, first clear the line that a progress bar may be on.
    click.echo("\r\x1b[K" * sys.stderr.isatty() + str(message), err=True)


def quoted(path: object) -> str:
    """A path as the user's shell wants it: cmd.exe knows only double quotes."""
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def show_failure(_recording: object, error: Exception) -> None:
    say(f"failed: {error}")


def show_some(lines: Sequence[str], rest: str = "") -> None:
    for line in lines[:_MOST_SHOWN]:
        say(line)
    if len(lines) > _MOST_SHOWN:
        say(f"  and {len(lines) - _MOST_SHOWN:,} more{rest}")


def finish(report: Report, verb: str) -> None:
    """Sum up a batch, and exit with status 1 if any recording gave no result."""
    for warning in report.warnings:
        say(f"warning: {warning}")
    if report.corrected:
        say(f"Kept {count(len(report.corrected), 'TextGrid')} that someone has edited:")
        show_some([f"  {path}" for path in report.corrected])
        say("  To have one made again, delete it.")
    if path := report.files.get("guesses"):
        say(
            f"Guessed the pronunciation of {count(len(report.guesses), 'word')}. To correct them, "
            f"edit {path} and run again with --lexicon {quoted(path)}"
        )
    elif report.guesses:
        say("Guessed these pronunciations; to correct them, give a --lexicon:")
        show_some([f"  {word} {' '.join(phones)}" for word, phones in report.guesses.items()])
    for (tier, reason), files in report.unaligned.items():
        others = f" and {count(len(files) - 1, 'other')}" * (len(files) > 1)
        say(f"Did not align the tier {tier!r} of {files[0]}{others}: {reason}.")
    if report.unaligned:
        say("  To say which tiers are speech, give --speaker-tier for each.")
    summary = f"{verb} {report.done:,} of {count(report.done + len(report.failures), 'recording')}"
    summary += f" ({report.skipped:,} by an earlier run)" * bool(report.skipped)
    summary += f"; {len(report.failures):,} failed" * bool(report.failures)
    if report.concerns and (left_out := report.words_left_out):
        summary += f"; left out {count(left_out, 'word')}, which align --force would keep"
    say(summary + ".")
    if report.concerns or ("check" in report.files and report.failures):
        _show_what_to_check(report)
    if report.failures:
        raise click.exceptions.Exit(1)


def _show_what_to_check(report: Report) -> None:
    table = report.files.get("check")
    say("Check by hand, worst first" + f" (all in {table})" * bool(table) + ":")
    rows = [("failed", str(failure.recording.audio), "", "") for failure in report.failures]
    rows += [
        (f"{sure:.2f}", name, f"{start:.2f}-{end:.2f} s", f"{label[:40]}: " * bool(label) + reason)
        for name, start, end, label, sure, reason in sorted(report.concerns, key=itemgetter(4))
    ]
    widths = [max(map(len, column)) for column in zip(*rows[:_MOST_SHOWN], strict=True)]
    show_some(["  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows])
