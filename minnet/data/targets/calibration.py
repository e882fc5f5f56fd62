"""Making probabilities true: p becomes p^(1/temperature) · odds, scaled to sum to 1."""

import numpy as np

Array = np.ndarray
TEMPERATURES = 2 ** np.linspace(-1.25, 1.25, 21)
ROUNDS, PULL = 4, 2
DOUBT = 3  # rows of each class that are taken to agree with the model


def calibrated(p: Array, temperature: float, odds: Array) -> Array:
    """The last axis holds the classes."""
    p = (p if temperature == 1 else p ** (1 / temperature)) * odds
    return p / np.add.reduce(p, -1, keepdims=True)


def fit_calibration(p: Array, y: Array, weights: Array) -> tuple[float, Array]:
    """The temperature with the least log loss, and odds that give each class its share of rows.

    `p` is (rows, questions, classes), and `y` has each row's answer to each question.
    """
    rows, questions = np.ogrid[: len(y), : y.shape[1]]
    weights = weights / weights.mean()
    actual = np.zeros(p.shape[1:])
    np.add.at(actual, (questions, y), weights[:, None])
    tried = []
    for temperature in TEMPERATURES.tolist():
        sharpened, odds = p.clip(1e-30) ** (1 / temperature), np.ones(p.shape[1:])
        for _ in range(ROUNDS):
            expected = odds * np.einsum(
                "rqc,rq->qc", sharpened, weights[:, None] / np.einsum("rqc,qc->rq", sharpened, odds)
            )
            odds *= (actual + DOUBT) / (expected + DOUBT * odds)
        right = (
            sharpened[rows, questions, y]
            * odds[questions, y]
            / np.einsum("rqc,qc->rq", sharpened, odds)
        )
        # A pull to 1 keeps a few rows from deciding.
        cost = -weights @ np.log(right.clip(1e-15)).sum(1) + PULL * np.log(temperature) ** 2
        tried.append((cost, temperature, odds))
    return min(tried, key=lambda each: each[0])[1:]
