import threading
from concurrent.futures import CancelledError

import pytest

from selfsr_cli.core.workers import Workers


@pytest.mark.parametrize("jobs", [1, 3])
def test_files_that_fill_the_pool_still_get_their_tiles_in_order_on_its_threads(jobs):
    threads = set()

    def tile(number):
        threads.add(threading.get_ident())
        return number**2

    with Workers(jobs) as workers:
        files = [workers.submit(list, workers.ordered(tile, range(50))) for _ in range(2 * jobs)]
        assert all(file.result(30) == [number**2 for number in range(50)] for file in files)
    assert len(threads) <= jobs


def test_idle_threads_share_one_files_tiles():
    meeting = threading.Barrier(3, timeout=30)
    with Workers(3) as workers:
        assert sorted(workers.submit(list, workers.ordered(lambda _: meeting.wait(), range(3))).result()) == [0, 1, 2]


def test_only_a_few_results_are_made_ahead():
    items = iter(range(1000))
    with Workers(2) as workers:
        next(workers.ordered(str, items, ahead=3))
    assert next(items) == 7


def test_errors_and_stopping_reach_the_caller():
    with Workers(2) as workers:
        with pytest.raises(ZeroDivisionError):
            list(workers.ordered(lambda number: 1 / number, [2, 1, 0, 3]))
        workers.stopping.set()
        with pytest.raises(CancelledError):
            list(workers.ordered(str, range(5)))
