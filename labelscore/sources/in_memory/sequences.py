"""Lists, arrays and Series in memory, whose items are matched by position."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

from labelscore.errors import InputError, quote


def count_items(sequences: Mapping[str, Any]) -> int:
    """The length that all these sequences share. Their keys are what messages call them."""
    lengths = {what: _length(values, what) for what, values in sequences.items()}
    (first, count), *rest = lengths.items()
    for what, length in rest:
        if length != count:
            raise InputError(
                f"There are {count:,} items in {first} and {length:,} in {what}. Give one for "
                "each item, with None for a blank."
            )
    refuse_shuffled(sequences)
    return count


def index_of(given: Any) -> Any:
    """The index of a pandas object or of a dict of Series, or None. An index is its own."""
    if hasattr(type(given), "nlevels"):
        return given
    columns = given.values() if isinstance(given, Mapping) else [given]
    return next((one.index for one in columns if hasattr(one, "iloc")), None)


def refuse_shuffled(sequences: Mapping[str, Any]) -> None:
    """Stop where pandas objects have one index in different orders, as after `sample` or a sort.

    Every path that matches items by position calls this. The keys are what messages call them.
    """
    orders: dict[str, Any] = {}
    for what, given in sequences.items():
        index = index_of(given)
        if index is None or any(map(index.equals, orders.values())):
            continue
        for other, order in orders.items():
            is_alike = (len(order), order.nlevels) == (len(index), index.nlevels)
            if is_alike and order.isin(index).all() and index.isin(order).all():
                raise InputError(
                    f"The index of {what} is in another order than that of {other}, and items "
                    "are matched by position. If the index says which item is which, call "
                    "sort_index() on each pandas object. If the order does, call to_numpy() or "
                    "reset_index(drop=True)."
                )
        orders[what] = index


def text_list(texts: Iterable[object]) -> list[str | None]:
    """The items' texts. Anything else, such as pandas' NaN, is no text."""
    return [text if isinstance(text, str) else None for text in texts]


def as_list(values: Any) -> list[Any]:
    """A sequence's items as plain Python values, with None where one is missing."""
    return [None if is_missing(value) else value for value in as_builtin(values)]


def as_builtin(value: Any) -> Any:
    """An array, a Series or a scalar of NumPy, pandas, Polars or Arrow as Python's own value."""
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return value


def with_bins_as_text(values: Any) -> Any:
    """pandas' intervals and periods as it prints them. Arrow would make bare numbers of them."""
    dtype = getattr(values, "dtype", None)
    of_values = getattr(getattr(dtype, "categories", None), "dtype", dtype)
    if not type(of_values).__name__.startswith(("Interval", "Period")):
        return values
    return [None if is_missing(value) else str(value) for value in values]


def is_missing(value: object) -> bool:
    """Whether it is None, NaN or one of pandas' missing values."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _length(values: Any, what: str) -> int:
    # SciPy's sparse matrices have a shape and no length.
    if shape := getattr(values, "shape", None):
        return int(shape[0])
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Sized):
        raise InputError(
            f"Expected a list, an array or a Series as {what}, and found {quote(values)}."
        )
    return len(values)
