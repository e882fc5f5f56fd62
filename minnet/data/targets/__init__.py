"""What a model predicts. To add a kind, subclass `Target` and name it here."""

from minnet.data.targets.amounts import Amounts
from minnet.data.targets.classes import Classes
from minnet.data.targets.flags import Flags
from minnet.data.targets.target import Target, Task

__all__ = ["TARGETS", "Amounts", "Classes", "Flags", "Target", "Task"]

TARGETS: dict[str, type[Target]] = {"classes": Classes, "amounts": Amounts, "flags": Flags}
