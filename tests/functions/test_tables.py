import numpy as np
import pytest

from vecmath.kernels.coefficients import TABLES, fitted, table_path
from vecmath_accuracy.fit import RECIPES


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: f"{recipe.name}-{recipe.dtype}")
def test_the_fitter_gives_the_shipped_table(recipe):
    np.testing.assert_array_equal(recipe.run(), fitted(recipe.name, recipe.dtype), strict=True)


def test_every_table_has_a_recipe():
    assert set(TABLES.iterdir()) == {table_path(recipe.name, recipe.dtype) for recipe in RECIPES}
