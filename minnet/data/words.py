"""What a word is, in any script, and whether a column holds free text."""

import re

import numpy as np

from minnet.data.table import Categories

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese have no spaces, so each sign is a word.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
# Python's \w leaves out the vowel signs of Indian, Arabic and Hebrew words.
MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
WORD = f"[{UNSPACED}{EMOJI}]|(?:[^\\W{UNSPACED}]|[{MARKS}])+"
# What a reader would count as one: letters, with whatever stands beside them up to a gap.
SPOKEN = re.compile(f"[{UNSPACED}]{{2}}|[{EMOJI}]|[^\\W\\d_{UNSPACED}][^\\s,;|፡{UNSPACED}{EMOJI}]*")
FEWEST_WORDS = 2.5  # in an average value
RARE_SHARE, RARE_ROWS = 0.1, 5
SAMPLE = 300


def is_text(text: Categories) -> bool:
    """Its values have several words, and many rows have one that is too rare to be a category."""
    rows = np.bincount(text.codes + 1)[1:]
    rare = np.flatnonzero((rows > 0) & (rows < RARE_ROWS))
    if len(rare) < 20 or rows[rare].sum() < RARE_SHARE * rows.sum():
        return False
    sample = text.levels[rare[:: len(rare) // SAMPLE + 1]]
    return bool(np.mean([len(SPOKEN.findall(level[:300])) for level in sample]) >= FEWEST_WORDS)
