"""Finding the expression data among the objects of an R file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from ..._checks import check_choice, listed
from .._files import Options
from .._matrix import Matrix, unique_names
from .._tables.names import find_annotations, find_statistics
from .containers import container_reader
from .frames import count_rows, is_frame, is_matrix, is_numbers, numbered, read_frame, row_names
from .parser import DAMAGE
from .plain import read_plain_frame, read_plain_matrix
from .value import RValue

DEEPEST_LIST = 3

Objects = dict[str, tuple[int, RValue]]
"""The depth and the value of each object, under a name such as `fit$counts`."""


def read_r_matrix(root: RValue, options: Options) -> Matrix:
    """Read the expression data in an R file."""
    with _damage_named():
        name, value = "", root
        if options.object_name is not None:
            objects = _members(root, lambda member: not is_frame(member))
            check_choice(options.object_name, objects, "R object")
            name, value = f"{options.object_name}$", objects[options.object_name][1]
        value = value if _is_data(value) else _choose_data(value, name)
        if options.values is not None and container_reader(value):
            raise ValueError(f"values= chooses columns of a table. For this {value.description}, use assay=.")
        reader = container_reader(value) or (read_plain_matrix if is_matrix(value) else read_plain_frame)
        return reader(value, options)


def read_r_table(root: RValue) -> pd.DataFrame:
    """Read the one data frame in an R file, as a table of samples or genes."""
    with _damage_named():
        frame = root
        if not is_frame(root):
            objects = _members(root, lambda member: not member.classes)
            depths = {name: depth for name, (depth, value) in objects.items() if is_frame(value)}
            nearest = [name for name, depth in depths.items() if depth == min(depths.values())]
            if len(nearest) != 1:
                raise ValueError(
                    f"It must hold one data frame, but holds {listed(nearest)}. Save the table alone, with saveRDS."
                )
            frame = objects[nearest[0]][1]
        ids = row_names(frame)
        table = read_frame(frame, ids or numbered(count_rows(frame)))
        return table if ids else table.reset_index(drop=True)


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise ValueError(
            "The R object is damaged, or not laid out as its class prescribes. Check it in R with validObject(), "
            "or save its matrix and sample table on their own."
        ) from error


def _is_data(value: RValue) -> bool:
    return container_reader(value) is not None or is_matrix(value) or is_frame(value)


def _members(root: RValue, opens: Callable[[RValue], bool], prefix: str = "", depth: int = 1) -> Objects:
    """List what a workspace or a list holds, and what the lists in it hold if `opens` them."""
    members = root.items() if root.kind in ("LIST", "VEC") else []
    names = unique_names(name or str(number) for number, (name, _) in enumerate(members, 1))
    objects: Objects = {}
    for name, (_, value) in zip(names, members, strict=True):
        objects[prefix + name] = depth, value
        if depth < DEEPEST_LIST and opens(value):
            objects |= _members(value, opens, f"{prefix}{name}$", depth + 1)
    return objects


def _choose_data(root: RValue, prefix: str) -> RValue:
    """Take a container before a matrix, and that before a data frame, unless the other has more numbers."""
    objects = _members(root, lambda member: not member.classes and not _is_data(member), prefix)
    ranks = {
        name: (is_frame(value), depth, container_reader(value) is None)
        for name, (depth, value) in objects.items()
        if _is_data(value)
    }
    if not ranks:
        held = [f"{name} ({value.description})" for name, (_, value) in objects.items()] or [root.description]
        raise ValueError(
            f"It holds {listed(held, 10)}, but no ExpressionSet, SummarizedExperiment, SingleCellExperiment, Seurat "
            "object (version 3 or later), EList, DGEList, numeric matrix or data frame. Convert the data in R and "
            "save it with saveRDS."
        )
    ranks = {name: rank for name, rank in ranks.items() if _count_numbers(objects[name][1])} or ranks
    best = min(ranks, key=ranks.__getitem__)
    size = _count_numbers(objects[best][1])
    rivals = [name for name in ranks if ranks[name] == ranks[best] or _count_numbers(objects[name][1]) > size]
    if len(rivals) > 1:
        raise ValueError(f"It holds several data sets: {listed(rivals)}. Choose one with object_name=.")
    return objects[best][1]


def _count_numbers(value: RValue) -> float:
    """Count the cells of a matrix or the values of a data frame. A container with a class has no rival."""
    if is_frame(value):
        names = [name for name, _ in value.items()]
        describing = find_annotations(names) | find_statistics(names)
        columns = [column for position, (_, column) in enumerate(value.items()) if position not in describing]
        return sum(column.numbers().size for column in columns if is_numbers(column))
    if is_matrix(value):
        return float((value.attribute("dim") or value.attribute("Dim")).numbers().prod(dtype=float))
    return _count_numbers(value.member("counts")) if not value.classes and value.member("counts") else np.inf
