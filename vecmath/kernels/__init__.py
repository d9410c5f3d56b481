"""The mathematics. A file here that declares a `@kernel` adds a function to the whole library."""

import importlib
import pkgutil

from .declaration import KERNELS, Kernel

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["KERNELS", "Kernel"]
