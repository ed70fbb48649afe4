"""A table from `variants` in which someone has coded tokens by ear."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from tiers.errors import FormatError
from tiers.files import PathLike
from tiers.formats.times import parse_clock
from tiers.io.tables import TableRow, read_table
from tiers.variants.aligners import Occurrence

_CODES = dict.fromkeys(["1", "1.0", "1,0", "y", "yes", "true"], 1.0)
_CODES |= dict.fromkeys(["0", "0.0", "0,0", "n", "no", "false"], 0.0)
_UNCODED = ("", "?", "na", "nan", "-")
_NEAR = 0.25  # seconds by which another model may start the same word


class Coding:
    """The rows that have a code."""

    def __init__(self, path: PathLike) -> None:
        rows = read_table(path, ["audio", "rule", "word", "start", "coded"])
        self._path = path
        self._rows = [row for row in rows if row.cells["coded"].lower() not in _UNCODED]
        if not self._rows:
            raise FormatError(f"{path}: no token is coded; write 1 or 0 in the column 'coded'")
        for place, cells in self._rows:
            parse_clock(cells["start"], place)
            if cells["coded"].lower() not in _CODES:
                raise FormatError(
                    f"{place}: the code {cells['coded'][:40]!r} is neither 1 (the rule applied) "
                    "nor 0; leave the cell empty if you cannot tell"
                )

    def codes(
        self, tokens: Sequence[tuple[str, Occurrence]], warn: Callable[[str], None]
    ) -> NDArray[np.float64]:
        """For each recording's path and token, 1, 0 or NaN."""
        alike = defaultdict(list)
        for index, (audio, token) in enumerate(tokens):
            alike[_key(audio, token.site.rule, token.word)].append(index)
        codes, lost = np.full(len(tokens), np.nan), []
        for row in self._rows:
            cells = row.cells
            misfits = {
                index: _misfit(row, *tokens[index])
                for index in alike[_key(cells["audio"], cells["rule"], cells["word"])]
            }
            if near := [index for index, misfit in misfits.items() if misfit]:
                best = min(near, key=lambda index: (misfits[index], not np.isnan(codes[index])))
                codes[best] = _CODES[cells["coded"].lower()]
            else:
                lost.append(row.place)
        if len(lost) == len(self._rows):
            raise FormatError(
                f"{self._path}: none of its coded tokens is in these recordings; give the INPUT "
                "and the rules that it was made from"
            )
        if lost:
            warn(f"{lost[0]}: this coded token was not found again, nor were {len(lost) - 1} more")
        return codes


def _key(audio: str, rule: str, word: str) -> tuple[str, ...]:
    return PureWindowsPath(audio).name.casefold(), rule.casefold(), word.casefold()


def _misfit(row: TableRow, audio: str, token: Occurrence) -> tuple[float, ...]:
    """Lower for a likelier token, and empty for one that the row cannot mean."""
    place, cells = row
    distance = abs(parse_clock(cells["start"], place) - token.start)
    # The corpus may have been named from another folder, so paths need only end alike.
    ends = (PureWindowsPath(each.casefold()).parts[::-1] for each in (audio, cells["audio"]))
    folders = [a == b for a, b in zip(*ends, strict=False) if ".." not in (a, b)]
    if distance > _NEAR or not all(folders[:2]):
        return ()
    other_speaker = cells.get("speaker", "").casefold() != token.speaker.casefold()
    other_place = cells.get("position") != str(token.site.start + 1)
    return folders.count(False), other_speaker, distance, other_place
