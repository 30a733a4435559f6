"""The tables and arrays of data libraries as lists and dicts, with their labels.

None of the libraries is imported: where one of its values exists, the program has loaded it already.
"""

import sys
from typing import Any

_TO_LIST = (
    "to_dicts",  # a Polars table
    "to_pylist",  # an Arrow table or array
    "as_py",  # an Arrow scalar
    "tolist",  # a tensor, or an array of pandas or of the standard library
    "to_list",  # a Polars column
)
_FINER_THAN_PYTHON = ("ns", "ps", "fs", "as")  # NumPy's units of time, which it would give as bare integers

Column = tuple[Any, list[Any]]
"""A label, and the values under it."""


def has_method(value: Any, name: str) -> bool:
    """Asks the class, since some objects answer to any attribute, and a table to the names of its columns."""
    return callable(getattr(type(value), name, None))


def unpack_table(value: Any) -> Any:
    """The contents of a table, an array or one of their scalars. Anything else is left as it is."""
    if pandas := sys.modules.get("pandas"):
        if value is pandas.NA or value is pandas.NaT:
            return None
        if isinstance(value, pandas.DataFrame):
            return _frame(value)
        if isinstance(value, pandas.Series):
            return _series(value)
        if isinstance(value, pandas.MultiIndex):
            return _rows(_index_columns(value))
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray | numpy.generic):
        return _array(value)
    for method in _TO_LIST:
        if has_method(value, method):
            return getattr(value, method)()
    return value


def _frame(frame: Any) -> list[dict[str, Any]]:
    columns = [(label, _cells(column)) for label, column in frame.items()]
    return _rows(_index_columns(frame.index) + columns)


def _series(series: Any) -> Any:
    """Values by label, or rows where one label does not identify one value."""
    cells = _cells(series)
    index_columns = _index_columns(series.index)
    if not index_columns:
        return cells
    if len(index_columns) == 1:
        _, labels = index_columns[0]
        if len(set(map(str, labels))) == len(labels) and series.index.is_unique:
            return dict(zip(labels, cells, strict=True))
    name = series.name
    if name is None:
        name = "value"
    return _rows([*index_columns, (name, cells)])


def _cells(column: Any) -> list[Any]:
    """The values of a pandas column or index, with None for each of its ways to say that one is missing."""
    cells: list[Any] = column.tolist()
    for position, missing in enumerate(column.isna()):
        if missing:
            cells[position] = None
    return cells


def _index_columns(index: Any) -> list[Column]:
    """A column for each level of a pandas index, or none if it only counts the rows."""
    is_unnamed_numbers = index.names == [None] and index.dtype.kind in "iu"
    if is_unnamed_numbers and _cells(index) == list(range(len(index))):
        return []
    columns = []
    for level, name in enumerate(index.names):
        label = "index" if name is None else name
        columns.append((label, _cells(index.get_level_values(level))))
    return columns


def _rows(columns: list[Column]) -> list[dict[str, Any]]:
    cells_by_name: dict[str, list[Any]] = {}
    for label, cells in columns:
        stem = _column_name(label)
        name = stem
        number = 1
        while name in cells_by_name:
            number += 1
            name = f"{stem}_{number}"
        cells_by_name[name] = cells
    return [dict(zip(cells_by_name, row, strict=True)) for row in zip(*cells_by_name.values(), strict=True)]


def _column_name(label: Any) -> str:
    if isinstance(label, tuple):  # a label at each level, as in ("sales", "mean")
        return " ".join(map(str, label)).strip()
    return str(label)


def _array(array: Any) -> Any:
    """A NumPy array or scalar."""
    kind = array.dtype
    if kind.names and array.ndim:
        return [_array(row) for row in array]
    if kind.names:
        return {name: unpack_table(array[name]) for name in kind.names}
    if kind.kind in "mM" and sys.modules["numpy"].datetime_data(kind)[0] in _FINER_THAN_PYTHON:
        array = array.astype(f"{kind.kind}8[us]")
    return array.tolist()
