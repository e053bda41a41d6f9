"""Wordle's marks, and a solver that works from them alone."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from verdictgym.tasks.games.words import secrets

#: Each guess so far, with its marks.
History = tuple[tuple[str, str], ...]

# Searching for the first guess takes seconds. Followed up as below, this one finds every secret
# within six guesses.
_OPENER = "cramp"
# The solver's whole tree has fewer nodes than this.
_HISTORIES_CACHED = 16_384
# Past this many candidates, an even sample of them ranks guesses about as well as all would.
_SAMPLE = 200
# Among this many candidates, one often tells all the others apart, which saves a full search.
_FEW = 12


def mark(guess: str, secret: str) -> str:
    """G for a letter in place, Y for one that is elsewhere, and X otherwise.

    Each letter of the secret justifies one mark at most, with G taking precedence.
    """
    marks = ""
    spare = None
    for letter, wanted in zip(guess, secret, strict=True):
        if letter == wanted:
            marks += "G"
        elif letter not in secret:
            marks += "X"
        else:
            if spare is None:
                spare = [s for g, s in zip(guess, secret, strict=True) if g != s]
            if letter in spare:
                spare.remove(letter)
                marks += "Y"
            else:
                marks += "X"
    return marks


@lru_cache(maxsize=_HISTORIES_CACHED)
def best_guess(history: History, inflected: bool) -> str:
    """The word that splits the remaining candidates into the most groups."""
    if not history:
        return _OPENER
    words, letters = secrets(inflected), _letters(inflected)
    left = _candidates(history, inflected)
    if len(left) <= 2:
        return words[int(left[0])]
    if len(left) <= _FEW:
        groups = _groups(letters[left], letters[left])
        if groups.max() == len(left):  # no other guess can do better
            return words[int(left[groups.argmax()])]
    sample = left[:: -(-len(left) // _SAMPLE)]
    merit = 2 * _groups(letters, letters[sample])
    merit[left] += 1  # of equal guesses, take one that may be the secret
    return words[int(merit.argmax())]


def _groups(guesses: NDArray[np.uint8], words: NDArray[np.uint8]) -> NDArray[np.intp]:
    """For each guess, how many different marks the words would give it."""
    seen = np.zeros((len(guesses), 3**5), bool)
    seen[np.arange(len(guesses)), _patterns(guesses, words)] = True
    return np.asarray(np.count_nonzero(seen, axis=1))


def _candidates(history: History, inflected: bool) -> NDArray[np.intp]:
    letters = _letters(inflected)
    left = np.arange(len(letters))
    for guess, marks in history:
        row = np.frombuffer(guess.encode(), np.uint8)[None]
        wanted = int(marks.translate(str.maketrans("XYG", "012")), 3)
        left = left[_patterns(row, letters[left])[:, 0] == wanted]
    return left


@cache
def _letters(inflected: bool) -> NDArray[np.uint8]:
    return np.frombuffer("".join(secrets(inflected)).encode(), np.uint8).reshape(-1, 5)


def _patterns(guesses: NDArray[np.uint8], words: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """`mark` for each word (a row) and each guess (a column), as a number in base 3."""
    guess, word = guesses.T.copy()[:, None, :], words.T.copy()[:, :, None]
    missed = guess != word
    patterns = np.zeros(missed.shape[1:], np.uint8)
    for place in range(5):
        spare = ((guess[place] == word) & missed).sum(axis=0, dtype=np.uint8)
        used = ((guess[place] == guess[:place]) & missed[:place]).sum(axis=0, dtype=np.uint8)
        patterns = patterns * 3 + (missed[place] & (spare > used)) + ~missed[place] * np.uint8(2)
    return patterns
