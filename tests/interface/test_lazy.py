from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from selfsr_cli.lazy import lazy


def test_instances_work_out_their_values_at_the_same_time_and_keep_them():
    both = Barrier(2, timeout=20)

    class File:
        @lazy
        def arrival(self):
            return both.wait()

    files = File(), File()
    with ThreadPoolExecutor(2) as pool:
        arrivals = list(pool.map(lambda file: file.arrival, files))
    assert sorted(arrivals) == [0, 1]
    assert [file.arrival for file in files] == arrivals
