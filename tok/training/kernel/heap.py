"""Ordering inside kernels: a heap of pairs (the highest count first, then the lowest key), and a sort."""

from typing import NamedTuple

from tok.kernels.jit import Int32s, Int64s, inlined, leaf


class Heap(NamedTuple):
    counts: Int64s
    keys: Int64s
    size: Int64s  # one number, in an array so that kernels can change it


@inlined
def _precedes(count: int, key: int, heap: Heap, node: int) -> bool:
    return count > heap.counts[node] or (count == heap.counts[node] and key < heap.keys[node])


@leaf
def push(heap: Heap, count: int, key: int) -> None:
    node = heap.size[0]
    heap.size[0] += 1
    while node and _precedes(count, key, heap, (node - 1) >> 1):
        parent = (node - 1) >> 1
        heap.counts[node], heap.keys[node] = heap.counts[parent], heap.keys[parent]
        node = parent
    heap.counts[node], heap.keys[node] = count, key


@leaf
def pop(heap: Heap) -> None:
    size = heap.size[0] = heap.size[0] - 1
    count, key, node = heap.counts[size], heap.keys[size], 0
    while 2 * node + 1 < size:
        child = 2 * node + 1
        child += child + 1 < size and _precedes(heap.counts[child + 1], heap.keys[child + 1], heap, child)
        if _precedes(count, key, heap, child):
            break
        heap.counts[node], heap.keys[node] = heap.counts[child], heap.keys[child]
        node = child
    heap.counts[node], heap.keys[node] = count, key


@leaf
def sort(values: Int32s) -> None:
    """A Shell sort, since Numba's own allocates, and takes seconds to compile."""
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for index in range(gap, len(values)):
            value, at = values[index], index
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
