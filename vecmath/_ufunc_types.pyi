"""What type checkers are told of calls to our ufuncs. At run time each is a plain numpy.ufunc."""

from typing import Any, Literal, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

_Out: TypeAlias = NDArray[Any] | tuple[NDArray[Any]] | None

class _Options(TypedDict, total=False):
    where: ArrayLike
    dtype: DTypeLike | None
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"]
    order: Literal["K", "A", "C", "F"]
    subok: bool
    signature: str | tuple[DTypeLike | None, ...]

# NumPy marks ufunc final, and subclasses it in its own stubs in this way.
# What is not an array may give a scalar or an object of its own kind, such as a pandas.Series.
class UnaryUfunc(np.ufunc):  # type: ignore[misc]
    @overload
    def __call__(
        self, x: NDArray[Any], /, out: _Out = None, **options: Unpack[_Options]
    ) -> NDArray[Any]: ...
    @overload
    def __call__(self, x: ArrayLike, /, out: _Out = None, **options: Unpack[_Options]) -> Any: ...

class BinaryUfunc(np.ufunc):  # type: ignore[misc]
    @overload
    def __call__(
        self,
        x1: NDArray[Any],
        x2: NDArray[Any] | float,
        /,
        out: _Out = None,
        **options: Unpack[_Options],
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self, x1: ArrayLike, x2: ArrayLike, /, out: _Out = None, **options: Unpack[_Options]
    ) -> Any: ...
