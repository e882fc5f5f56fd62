"""All of a network's numbers lie in one flat vector, so one sweep over it updates them all."""

from typing import Any

import numpy as np

from minnet.errors import InputError
from minnet.nn.arrays import Array
from minnet.nn.backprop import Parameters


def lay_out(parameters: Parameters) -> Array:
    """For each layer: where W starts and stops, its shape, and where b starts and stops."""
    edges = np.cumsum([0] + [W.size for W, _ in parameters] + [b.size for _, b in parameters])
    n = len(parameters)
    return np.array(
        [
            [*edges[i : i + 2], *W.shape, *edges[n + i : n + i + 2]]
            for i, (W, _) in enumerate(parameters)
        ]
    )


def unflatten(flat: Array, layout: Array) -> Parameters:
    """Each layer's (W, b), as views: writing to them writes to `flat`."""
    return [
        (flat[place[0] : place[1]].reshape((place[2], place[3])), flat[place[4] : place[5]])
        for place in layout
    ]


class Views(list[Array]):
    """A list of views in which `views[i] = values` copies the values in, as one would expect."""

    def __setitem__(self, index: Any, values: Any) -> None:
        if np.ndim(values) and np.shape(values) != self[index].shape:
            raise InputError(f"expected shape {self[index].shape}, not {np.shape(values)}")
        self[index][...] = values
