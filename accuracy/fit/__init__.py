"""The fitter, from which every coefficient in vecmath comes. It uses mpmath's integer arithmetic
alone, so that the tables come out the same on any machine."""

from __future__ import annotations

import importlib
import pkgutil

from . import recipes
from .recipe import RECIPES, Recipe

for _module in pkgutil.iter_modules(recipes.__path__):
    importlib.import_module(f"{recipes.__name__}.{_module.name}")

__all__ = ["RECIPES", "Recipe"]
