"""The table of what is known about nodes. It is a cache: losing an entry costs time, never correctness.

A node's key is a sum of 64-bit hashes, one for each result, so it does not depend on their order. Keys are not
checked further: among ten million nodes, the chance that any two share one is 3 in a million.
"""

import numpy as np
from numpy.typing import NDArray

from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.search import ENTRY, Record, Search
from dtexp.solvers.structs import array

_WINDOW = 4  # slots in which a key may sit
_GROWTH = 4
_EMPTY = 0
_NEVER = 1 << 62


@inlined
def hash_of(number: int) -> int:
    """SplitMix64's finaliser."""
    mixed = np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(mixed ^ (mixed >> np.uint64(31)))  # type: ignore[return-value]


@inlined
def _slot_for(table: NDArray[np.void], key: int) -> Record:
    """Return the key's entry, else a free one, else the one whose node matters least."""
    first = (((key >> 32) & 0xFFFFFFFF) * (len(table) - _WINDOW)) >> 32
    lightest = first
    for slot in range(first, first + _WINDOW):
        if table[slot].key == key or table[slot].key == _EMPTY:
            return table[slot]
        if table[slot].lower < table[lightest].lower:
            lightest = slot
    return table[lightest]


@inlined
def _write(entry: Record, node: Record) -> None:
    entry.key, entry.lower, entry.upper, entry.plan, entry.grade = (
        node.key,
        node.lower,
        node.upper,
        node.plan,
        node.grade,
    )


@inlined
def recall(search: Search, node: Record) -> None:
    entry = _slot_for(search.table, node.key)
    if entry.key == node.key:
        node.lower, node.grade = max(node.lower, entry.lower), entry.grade
        if entry.upper < node.upper:
            node.upper, node.plan = entry.upper, entry.plan


@inlined
def remember(search: Search, node: Record) -> None:
    entry = _slot_for(search.table, node.key)
    search.n_entries += entry.key == _EMPTY
    _write(entry, node)


def forget_grades(search: Search) -> None:
    """Hand the table to another engine, which measures effort in its own way."""
    search.table["grade"] = 0


def grow_table(search: Search) -> None:
    """Enlarge the table; once at its share of the memory, it overwrites its least important entries instead."""
    size = search.most_entries
    while size >= 2 * _GROWTH * len(search.table):  # so the last step, too, is by the full factor
        size //= _GROWTH
    if size > len(search.table):
        larger = np.zeros(size, ENTRY)
        _copy_entries(search.table, larger)
        search.table = larger
    search.entry_limit = size // 2 if size < search.most_entries else _NEVER


@search_kernel(array(ENTRY), array(ENTRY))
def _copy_entries(source: NDArray[np.void], target: NDArray[np.void]) -> None:
    for entry in source:
        if entry.key != _EMPTY:
            _write(_slot_for(target, entry.key), entry)
