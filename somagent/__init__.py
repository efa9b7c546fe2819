"""SOMAgent: word alignment by a society of agents. `__init__.pyi` lists the public names."""

import lazy_loader

# Each name is imported on first use, so that `somagent --help` does not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
