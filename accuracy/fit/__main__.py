"""`python -m vecmath_accuracy.fit [PREFIX ...]` writes the kernels' tables."""

from __future__ import annotations

import argparse

import numpy as np

from vecmath.kernels.coefficients import table_path

from . import RECIPES


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerate vecmath's coefficient tables.")
    parser.add_argument("prefix", nargs="*", default=[""], help="only tables whose names start so")
    prefixes = tuple(parser.parse_args().prefix)
    chosen = [recipe for recipe in RECIPES if recipe.name.startswith(prefixes)]
    if not chosen:
        parser.error(f"no such table; there are {', '.join(sorted({r.name for r in RECIPES}))}")
    for recipe in chosen:
        path, values = table_path(recipe.name, recipe.dtype), recipe.run()
        unchanged = path.exists() and np.array_equal(np.load(path), values)
        if not unchanged:
            np.save(path, values)
        print(f"{path.name}: {'unchanged' if unchanged else 'written'}")


if __name__ == "__main__":
    main()
