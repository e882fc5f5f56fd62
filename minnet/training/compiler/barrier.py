"""Where the workers of one job wait for each other."""

from typing import Any

from numba.extending import register_jitable

from minnet.nn.arrays import Array
from minnet.training import loop
from minnet.training.compiler.machine import (
    atomic_add,
    atomic_read,
    nanoseconds,
    yield_core,
)
from minnet.training.compiler.pipeline import INNER_OPTIONS
from minnet.training.compiler.stand_ins import chooses

SPINS = 200_000  # about a twentieth of a millisecond
GRACE = 1_000_000  # nanoseconds that workers may lose in waiting, beyond a third of their time


@chooses(loop.wait)
def _wait(barrier: Any, workers: Any) -> Any:
    return lambda barrier, workers: workers > 1 and _meet(barrier, workers)


@register_jitable(**INNER_OPTIONS)
def _meet(barrier: Array, workers: int) -> bool:
    """Waking a sleeping thread takes longer than many steps do, so workers spin."""
    count = atomic_add(barrier, loop.ARRIVED, 1) + 1
    released = 2 * ((count + workers - 1) // workers)  # Its lowest bit will carry the answer.
    if count % workers == 0:
        answer = released + (1 if barrier[loop.CROWDED] else 0)
        atomic_add(barrier, loop.RELEASED, answer - barrier[loop.RELEASED])
    spins, since = 0, 0
    while atomic_read(barrier, loop.RELEASED) < released:
        spins += 1
        if spins > SPINS:
            if atomic_read(barrier, loop.CANCELLED):
                return True
            since = since or nanoseconds()
            yield_core()
    if since:
        now = nanoseconds()
        lost = atomic_add(barrier, loop.LOST, now - since) + now - since
        if lost > GRACE + (now - barrier[loop.STARTED]) * (workers - 1) // 3:
            barrier[loop.CROWDED] = 1
    return atomic_read(barrier, loop.RELEASED) % 2 == 1
