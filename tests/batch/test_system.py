import os

import pytest

from selfsr_cli.batch.system import memory_at_hand, usable_cores

VERSION_2, VERSION_1 = "0::/pod/box", "4:memory:/pod/box\n2:cpu,cpuacct:/pod/box"


def machine(root, groups, limits):
    texts = {"proc/self/cgroup": groups, "proc/meminfo": "MemTotal: 9000 kB\nMemAvailable: 8000 kB"}
    for name, text in (texts | {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("groups", "limits", "cores"),
    [
        (VERSION_2, {"pod/box/cpu.max": "max 100000"}, 8),
        (VERSION_2, {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "250000 100000"}, 3),
        (VERSION_2, {"cpu.max": "50000 100000"}, 1),
        (VERSION_1, {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 2),
        (VERSION_1, {"cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_a_containers_quota_holds_the_cores(tmp_path, monkeypatch, groups, limits, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    assert usable_cores(machine(tmp_path, groups, limits)) == cores


@pytest.mark.parametrize(
    ("groups", "limits", "room"),
    [
        (VERSION_2, {"pod/memory.max": "max"}, 8000 * 1024),
        (VERSION_2, {"pod/memory.max": "5000", "pod/memory.stat": "anon 1000\nfile 3000"}, 4000),
        (VERSION_1, {"memory/memory.limit_in_bytes": "5000", "memory/memory.stat": "cache 9\ntotal_rss 2000"}, 3000),
    ],
)
def test_a_containers_limit_holds_the_memory(tmp_path, groups, limits, room):
    assert memory_at_hand(machine(tmp_path, groups, limits)) == room
