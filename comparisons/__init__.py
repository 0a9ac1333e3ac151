"""Check samplers, kernels, draws and models against exact posteriors.

The public names are in `__init__.pyi`. Each loads on first use, so that listing the cases does not
wait for SciPy or PyMC.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
