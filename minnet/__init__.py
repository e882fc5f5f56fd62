"""minnet: a small, fast neural-net trainer with hand-written backprop."""

import lazy_loader

__version__ = "0.1.0"

# __init__.pyi lists the public names. Each loads on first use, since some are slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
