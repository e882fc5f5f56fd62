"""What activators, layers, losses, optimizers and schedules have in common."""

from minnet.errors import InputError


class Part:
    """A few settings and the formulas that use them. A part holds no state."""

    def __repr__(self) -> str:
        settings = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({', '.join(settings)})"

    def require(self, condition: bool, rule: str) -> None:
        if not condition:
            raise InputError(f"{type(self).__name__}: {rule}")
