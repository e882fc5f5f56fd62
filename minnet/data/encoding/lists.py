"""Blocks with so many inputs that each row lists the few it has: words, and a sparse matrix."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from minnet import limits
from minnet.data.encoding.blocks import Array, Block
from minnet.data.table import Categories, Table
from minnet.data.words import WORD
from minnet.errors import InputError

BUCKETS = 1 << 23  # for words, and as many again for their pieces
FEWEST_ROWS = 3  # A word that fewer different texts have leaves no trace in the model.
MOST_WORDS = 200_000  # inputs for one column
LONGEST = 20_000  # characters that are read of a cell
PIECES_CHARACTERS = 5_000_000  # With more text than this, whole words have evidence enough.
CHUNK_TEXTS = 50_000


class ListBlock(Block):
    def matrix(self, table: Table) -> Any:
        """Its inputs for these rows, as a SciPy matrix."""
        raise NotImplementedError


@dataclass(frozen=True)
class Words(ListBlock):
    """TF-IDF of a text's words, its pairs of words and perhaps its pieces of 2 to 5 letters.

    Each is known only by a hash, its bucket, so the model holds no text.
    """

    column: str
    has_pieces: bool
    buckets: Array  # in order
    idf: Array

    @classmethod
    def fit(cls, column: str, text: Categories, may_have_pieces: bool = True) -> tuple[Self, Any]:
        """The block, and its `matrix` of these rows, since counting is slow."""
        texts, places = _distinct(text)
        characters = int(np.array(list(map(len, texts)))[places].sum())
        limits.check(characters, limits.TEXT_CHARACTERS, f"characters in column {column!r}")
        has_pieces = may_have_pieces and characters <= PIECES_CHARACTERS
        counts = _count(texts, has_pieces)
        buckets, rows = np.unique(counts.indices, return_counts=True)
        commonest = np.argsort(-rows, kind="stable")[:MOST_WORDS]
        kept = np.sort(commonest[rows[commonest] >= FEWEST_ROWS])
        idf = np.log((1 + len(texts)) / (1 + rows[kept])) + 1
        block = cls(column, has_pieces, buckets[kept], idf.astype(np.float32))
        return block, block._weigh(counts)[places]

    @property
    def width(self) -> int:
        return len(self.buckets)

    def matrix(self, table: Table) -> Any:
        texts, places = _distinct(table.texts[self.column])
        return self._weigh(_count(texts, self.has_pieces))[places]

    def _weigh(self, counts: Any) -> Any:
        """Words and pieces each make a vector of length 1."""
        from scipy.sparse import hstack
        from sklearn.preprocessing import normalize

        x = _columns(counts, self.buckets)
        x.data = (1 + np.log(x.data)) * self.idf[x.indices]
        first_piece = self.buckets.searchsorted(BUCKETS)
        if not 0 < first_piece < self.width:
            return normalize(x, copy=False) if self.width else x
        return hstack([normalize(x[:, :first_piece]), normalize(x[:, first_piece:])], "csr")


@dataclass(frozen=True)
class SparseColumns(ListBlock):
    """The columns of a sparse matrix that training saw a number in, as gain · asinh(x / size).

    That is nearly x / size up to a column's usual size, and grows only slowly beyond it.
    """

    used: Array
    sizes: Array
    gain: float

    @classmethod
    def fit(cls, matrix: Any) -> Self:
        """Numbers up to 1, such as TF-IDF's, keep their proportions. Rows get a length near 1."""
        is_given = matrix.data != 0
        if not is_given.any():
            raise InputError(
                "the sparse matrix holds only zeros, so there is nothing to learn from"
            )
        used, places, rows = np.unique(matrix.indices[is_given], False, True, True)
        usual = np.exp(
            np.bincount(places, np.log(np.abs(matrix.data[is_given], dtype=float))) / rows
        )
        block = cls(used, np.maximum(usual, min(usual.max(), 1)), 1.0)
        squares = block.matrix(Table.of_sparse(matrix)).power(2).sum(1)
        return replace(block, gain=float(np.median(squares[squares > 0]) ** -0.5))

    @property
    def width(self) -> int:
        return len(self.used)

    def matrix(self, table: Table) -> Any:
        x = _columns(table.sparse, self.used)
        x.data = self.gain * np.arcsinh(x.data / self.sizes[x.indices])
        return x


def _columns(matrix: Any, columns: Array) -> Any:
    """matrix[:, columns] for sorted columns, in a time that does not grow with the width."""
    from scipy.sparse import csr_array

    if matrix.nnz > matrix.shape[1] / 30:
        return csr_array(matrix)[:, columns]
    places = columns.searchsorted(matrix.indices).astype(np.int32)
    is_kept = np.append(columns, -1)[places] == matrix.indices
    starts = np.append(0, is_kept.cumsum())[matrix.indptr]
    return csr_array(
        (matrix.data[is_kept], places[is_kept], starts), (len(starts) - 1, len(columns))
    )


def _distinct(text: Categories) -> tuple[list[str], Array]:
    used, places = np.unique(text.codes, return_inverse=True)
    return [str(text.levels[code])[:LONGEST] if code >= 0 else "" for code in used.tolist()], places


def _count(texts: list[str], with_pieces: bool) -> Any:
    from scipy.sparse import hstack, vstack
    from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

    plain: Any = {"n_features": BUCKETS, "norm": None, "alternate_sign": False, "dtype": np.float32}
    words = HashingVectorizer(token_pattern=WORD, ngram_range=(1, 2), **plain)
    chunks = range(0, len(texts), CHUNK_TEXTS)
    counts = vstack([words.transform(texts[first : first + CHUNK_TEXTS]) for first in chunks])
    if not with_pieces or not any(text.strip() for text in texts):
        return counts.tocsr()
    # Cutting each different run of letters once is many times faster than cutting each text.
    runs = CountVectorizer(token_pattern=r"\S+", dtype=np.float32)
    uses = runs.fit_transform(texts)
    cutter = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **plain)
    pieces = cutter.transform(runs.get_feature_names_out())
    used = np.unique(pieces.indices)
    found = (uses @ _columns(pieces, used)).sorted_indices()
    found = type(found)((found.data, used[found.indices], found.indptr), counts.shape)
    return hstack([counts, found], "csr")
