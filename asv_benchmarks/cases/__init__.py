"""Every benchmark case. To add some, add a module here with a function `cases()`."""

import importlib
import pkgutil
from functools import cache

from ..case import Case


@cache
def all_cases() -> list[Case]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    modules = [importlib.import_module(f".{name}", __name__) for name in names]
    return [case for module in modules for case in module.cases()]
