"""What a model predicts. To add a kind, subclass `Target` and name it here."""

from minnet.data.targets.classes import Classes
from minnet.data.targets.target import Target

TARGETS: dict[str, type[Target]] = {"classes": Classes}
