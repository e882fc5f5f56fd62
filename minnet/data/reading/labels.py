"""Class labels: taking them from a user or a file, checking them, and matching a model's."""

from numbers import Real
from typing import Any

import numpy as np

from minnet import limits
from minnet.data.reading.cells import GAPS, counts, factorize, in_order, merge_case, recode
from minnet.data.reading.numerals import is_number, is_padded
from minnet.data.spelling import Lookup, plain_spelling, spell
from minnet.data.table import Categories
from minnet.errors import InputError, suggest, warn


def as_labels(y: Any) -> Categories:
    """Labels from memory. The classes keep their type."""
    # Some messages here use scikit-learn's words, which its estimator checks look for.
    if y is None:
        raise InputError("training requires y to be passed, but the target y is None")
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or not len(values):
        raise InputError(
            f"y should be a 1d array with one label a row, not of shape {values.shape}"
        )
    if values.dtype.kind in "OUT":
        try:
            codes, distinct = factorize(values.tolist())
        except TypeError:
            raise InputError("Unknown label type: each label must be text or a number") from None
    else:
        levels, codes = np.unique(values, return_inverse=True)
        distinct = list(levels)
    for code, label in enumerate(distinct):
        if not spell(label).strip() or (not isinstance(label, str) and _is_null(label)):
            row = int((codes == code).argmax())
            raise InputError(
                f"the label of row {row} is missing or NaN; drop such rows from X and y"
            )
    if all(isinstance(label, str) for label in distinct):
        labels = in_order(Categories(codes, np.array(distinct, dtype=object)))
        is_fixed_width = values.dtype.kind == "U" or isinstance(y, list | tuple)
        return Categories(labels.codes, labels.levels.astype(str if is_fixed_width else object))
    if not all(isinstance(label, Real | np.bool_) for label in distinct):
        raise InputError("Unknown label type: the labels must be all text or all numbers")
    levels = np.array(distinct)
    if levels.dtype.kind == "f" and len(
        odd := levels[(abs(levels) > 1e18) | (levels != levels.round())]
    ):
        raise InputError(
            f"Unknown label type: continuous. Labels such as {odd[0]} are amounts, not a set of "
            "classes; group them into ranges, or pass them as text"
        )
    return in_order(Categories(codes, levels))


def _is_null(label: Any) -> bool:
    return str(label) in ("nan", "NaT", "<NA>")


def _one_spelling(text: Categories) -> Categories:
    merged, remark = merge_case(text)
    if not remark or len(merged.levels) < 2:  # Letter case may be all that tells two classes apart.
        return in_order(text)
    warn(f"among the labels, {remark}")
    return in_order(merged)


def labels_from_text(text: Categories, merge: bool) -> Categories:
    """A file's labels: integers if all are, or else text. A row with no label has code -1."""
    present = [None if level.lower() in GAPS else level for level in text.levels]
    # Among numbers NA is a gap, but beside a single number `none` is more likely the other class.
    if sum(map(bool, present)) > 1 and all(is_number(level) for level in present if level):
        text = recode(text.codes, present)
    plain = [plain_spelling(level) or "" for level in text.levels]
    are_whole = all(len(digits) < 19 and digits.removeprefix("-").isdigit() for digits in plain)
    if are_whole and not any(map(is_padded, text.levels)):
        text = recode(text.codes, [str(int(digits)) for digits in plain])
        return in_order(Categories(text.codes, text.levels.astype(np.int64)))
    return _one_spelling(text) if merge else in_order(text)


def check_classes(labels: Categories) -> None:
    """Refuse training labels that are not a set of classes."""
    rows = counts(labels)
    classes, rows = labels.levels[rows > 0].tolist(), rows[rows > 0]
    if len(classes) < 2:
        raise InputError(f"the labels hold only one class, {classes}; training needs two or more")
    texts = [spell(label) for label in classes[:100]]
    are_amounts = all(map(is_number, texts))
    has_fractions = are_amounts and any("." in text or "," in text for text in texts)
    share = len(classes) / rows.sum()
    # The more the values look like measurements, the fewer of them it takes.
    are_too_varied = share > 0.7 and len(classes) > (4 if has_fractions else 10)
    if are_too_varied or (len(classes) > 20 and (has_fractions or (are_amounts and share > 0.4))):
        raise InputError(
            f"the target has {len(classes):,} different values in {rows.sum():,} rows, such as "
            f"{classes[0]!r}: this is not a set of classes; choose another column, or group the "
            "values into ranges"
        )
    if len(classes) > limits.CLASSES:
        raise InputError(
            f"{len(classes):,} classes is past the limit of {limits.CLASSES:,}; "
            "if the target is an amount and not a set of classes, group it into ranges"
        )
    if lone := [label for label, count in zip(classes, rows, strict=True) if count == 1]:
        more = f", like {len(lone) - 1} more" if len(lone) > 1 else ""
        warn(f"class {lone[0]!r} has only one row{more}: it is trained on, but cannot be tested")


def find_labels(labels: Categories, classes: np.ndarray) -> np.ndarray:
    """Each row's place among a model's classes, or -1."""
    known = Lookup(map(spell, classes.tolist()))
    places = [known.find(spell(label)) for label in labels.levels.tolist()]
    return np.array(places, dtype=np.intp)[labels.codes]


def match_labels(labels: Categories, classes: np.ndarray) -> np.ndarray:
    """The same, where every label must be among the classes."""
    places = find_labels(labels, classes)
    if places.min(initial=0) < 0:
        label = spell(labels.levels.tolist()[labels.codes[places.argmin()]])
        names = map(spell, classes.tolist())
        raise InputError(f"the model has no class {label!r}; {suggest(label, names)}")
    return places
