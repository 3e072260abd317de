"""A heap and a sort that kernels can use. The heap gives the highest count first, and of equals the lowest key."""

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
        heap.counts[node] = heap.counts[parent]
        heap.keys[node] = heap.keys[parent]
        node = parent
    heap.counts[node], heap.keys[node] = count, key


@leaf
def pop(heap: Heap) -> None:
    """Remove the first item, which the caller has read at index 0."""
    size = heap.size[0] = heap.size[0] - 1
    count = heap.counts[size]
    key = heap.keys[size]
    node = 0
    while 2 * node + 1 < size:
        child = 2 * node + 1
        child += child + 1 < size and _precedes(heap.counts[child + 1], heap.keys[child + 1], heap, child)
        if _precedes(count, key, heap, child):
            break
        heap.counts[node] = heap.counts[child]
        heap.keys[node] = heap.keys[child]
        node = child
    heap.counts[node], heap.keys[node] = count, key


@leaf
def sort(values: Int32s) -> None:
    """Sort in place with a Shell sort, since Numba's own sort allocates, and takes seconds to compile."""
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for index in range(gap, len(values)):
            value = values[index]
            at = index
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
