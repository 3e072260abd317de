import threading
from itertools import count

import pytest

from tok.base.threads import WorkerPool


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_shared_work_keeps_its_order(threads):
    crew, sizes = WorkerPool(threads), [0, 300, 1, 2, 50] * 4
    assert list(crew.map(lambda size: list(crew.share(str, range(size))), sizes)) == [
        list(map(str, range(size))) for size in sizes
    ]


def test_idle_threads_help_with_one_large_item():
    crew, together = WorkerPool(4), threading.Barrier(3, timeout=60)
    [arrivals] = crew.map(lambda size: sorted(crew.share(lambda _: together.wait(), range(size))), [3])
    assert arrivals == [0, 1, 2]


def test_an_error_ends_the_other_items():
    crew, has_begun = WorkerPool(2), threading.Event()

    def work(is_endless):
        if is_endless:
            return any(crew.share(lambda _: has_begun.set(), count()))
        has_begun.wait()
        raise ValueError

    with pytest.raises(ValueError):
        list(crew.map(work, [False, True]))


def test_no_more_items_are_begun_than_may_be_held():
    items = count()
    assert next(WorkerPool(8, most_items=2).map(str, items)) == "0"
    assert next(items) == 2
