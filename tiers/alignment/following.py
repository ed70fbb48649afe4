"""Following a transcript through a recording of any length."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import PIECE, Engine, Reading
from tiers.alignment.drafting import Draft, draft_anywhere, draft_of, with_stray_words
from tiers.frontend.log_mel import MARGIN
from tiers.search.lattice import BETWEEN_WORDS, Choices
from tiers.search.topology import GAP_PHONE, PAUSE_PHONE

_WORDS_A_PIECE = 220  # more than anyone says in that time
_FURTHEST_LEAP = 4000  # words; about half an hour of text that the recording lacks
_PROBE = 900  # frames
_LONGEST_PIECE = 4 * PIECE
# About one second of clearly matching speech; and two after a gap, where a stock phrase may fit.
_ANCHOR_EVIDENCE, _RESUMING_EVIDENCE = 250.0, 600.0
_UNTRANSCRIBED_SHARE = 0.75  # of the sound, in gaps
_SHORTEST_CUT_PAUSE = 10  # frames
_LOOKAHEAD = 150  # frames at a window's end that the search cannot be sure of


def follow(
    engine: Engine, frames: NDArray[np.float32], words: Sequence[Choices], *, gaps: bool = True
) -> Reading:
    """Align words with frames. With `gaps`, either may have stretches that the other lacks.

    A recording of more than one piece may always have them.
    """
    readings = []
    for scores, first_word, stop_word, draft in _pieces(engine, frames, words, gaps):
        draft = with_stray_words(engine, scores, draft, words[first_word:stop_word])
        origin = draft.origin + np.array([first_word, 0, 0], np.int32)
        readings.append(engine.read(scores, draft.phones, draft.edges, origin))
    return Reading.joined(readings)


def _pieces(
    engine: Engine, frames: NDArray[np.float32], words: Sequence[Choices], gaps: bool
) -> Iterator[tuple[NDArray[np.float32], int, int, Draft]]:
    """Cut where sound and text surely agree; yields each piece's scores, words and draft."""
    count = len(frames) - 2 * MARGIN
    start = word = 0
    scores = engine.scores(frames, 0, PIECE)
    while start + len(scores) < count:
        near = words[word : word + _WORDS_A_PIECE * -(-len(scores) // PIECE)]
        draft = draft_of(engine, scores, near, open_end=True)
        cut = _last_anchor(draft)
        if cut is None and GAP_PHONE in draft.phones and word + len(near) < len(words):
            # Searching far is slow, so first see whether the latest seconds are there at all.
            far = words[word : word + _FURTHEST_LEAP]
            if probe := _last_anchor(draft_anywhere(engine, scores[-_PROBE:], far)):
                reach = far[: probe[2] + _WORDS_A_PIECE // 4]
                cut = _last_anchor(draft_of(engine, scores, reach, open_end=True))
        if cut is None and _is_untranscribed(draft):
            cut = _any_cut(_without_lucky_words(draft))
        elif cut is None and len(scores) >= _LONGEST_PIECE:
            cut = _any_cut(draft)
        wanted = 2 * len(scores)
        if cut is not None:
            draft, frame, n_words = cut
            yield scores[:frame], word, word + n_words, draft.until(frame)
            start, word, scores = start + frame, word + n_words, scores[frame:]
            wanted = max(PIECE, len(scores) + PIECE // 2)
        scores = np.vstack((scores, engine.scores(frames, start + len(scores), start + wanted)))
    rest = words[word : word + _FURTHEST_LEAP]
    yield scores, word, word + len(rest), draft_of(engine, scores, rest, gaps=gaps or start > 0)


def _last_anchor(draft: Draft) -> tuple[Draft, int, int] | None:
    """The frame and word of the latest boundary, in a pause if possible, after a sure run."""
    gains = draft.gains.tolist()
    words, edges = draft.origin[:, 0].tolist(), draft.edges.tolist()
    in_pause = between_words = None
    run, needed = 0.0, _ANCHOR_EVIDENCE
    for i, phone in enumerate(draft.phones.tolist()[:-1]):
        if edges[i + 1] > edges[-1] - _LOOKAHEAD:
            break
        if phone == GAP_PHONE:
            run, needed = 0.0, _RESUMING_EVIDENCE
        elif phone != PAUSE_PHONE:
            run = max(0.0, min(run + gains[i], 1.2 * needed))
            if run > needed and words[i + 1] > words[i]:
                between_words = draft, edges[i + 1], words[i + 1]
        elif run > needed and edges[i + 1] - edges[i] >= _SHORTEST_CUT_PAUSE:
            in_pause = draft, (edges[i] + edges[i + 1]) // 2, words[i]
    # An early pause is no progress, unless nothing else is sure.
    return in_pause if in_pause and in_pause[1] > PIECE // 6 else between_words


def _is_untranscribed(draft: Draft) -> bool:
    """Poor audio has no sure run either, but its words still take most of the sound."""
    sound = int(draft.edges[-1]) - draft.frames_of(PAUSE_PHONE)
    return draft.frames_of(GAP_PHONE) > _UNTRANSCRIBED_SHARE * sound


def _without_lucky_words(draft: Draft) -> Draft:
    """Gaps in place of the words from the first that is passed over, or is part of a scrap.

    Scraps of any text match any speech. Trusting them would use up words that are yet to be said.
    """
    words, in_word = draft.origin[:, 0], draft.origin[:, 1] != BETWEEN_WORDS
    run = np.cumsum((draft.phones == GAP_PHONE) & ~in_word)
    support = np.bincount(run, draft.gains * in_word)
    visited = np.unique(words[in_word & ((run == 0) | (support[run] > _ANCHOR_EVIDENCE))])
    n_trusted = int((visited == np.arange(len(visited))).sum())
    beyond = words >= n_trusted
    phones = np.where(beyond & (draft.phones != PAUSE_PHONE), GAP_PHONE, draft.phones)
    origin = np.where(beyond[:, None], (n_trusted, BETWEEN_WORDS, 0), draft.origin).astype(np.int32)
    kept = np.append(True, ~beyond[:-1] | (phones[1:] != phones[:-1]))
    return Draft(phones[kept], draft.edges[np.append(kept, True)], origin[kept], draft.evidence)


def _any_cut(draft: Draft) -> tuple[Draft, int, int]:
    """With nothing sure, trust the best path up to the last word that starts before its end."""
    frame = int(draft.edges[-1]) - PIECE // 3
    visit = int(np.searchsorted(draft.edges, frame, "right")) - 1
    word, pronunciation, position = draft.origin[visit].tolist()
    if pronunciation == BETWEEN_WORDS and frame - draft.edges[visit] > _SHORTEST_CUT_PAUSE:
        return draft, frame, word
    if (start := int(draft.edges[visit - position])) > PIECE // 2:
        return draft, start, word
    # No word lasts so long.
    origin = np.array([[0, BETWEEN_WORDS, 0]], np.int32)
    gap = Draft(np.array([GAP_PHONE], "i4"), draft.edges[[0, -1]], origin, draft.evidence)
    return gap, frame, 0
