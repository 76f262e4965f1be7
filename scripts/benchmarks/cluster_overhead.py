"""Measure the CPU time that a Dask run costs the client and the scheduler, for each file.

    python scripts/benchmarks/cluster_overhead.py

It starts a scheduler and two workers on 127.0.0.1. Start-up is taken out by subtracting a short run from a long one.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from PIL import Image

FEW, MANY = 64, 1664
SIDES = {"one file in a task": 160, "16 files in a task": 16}  # of noise, whose size on disk decides the grouping


def cpu_seconds(address: str, side: int, count: int) -> np.ndarray:
    """Of the client, and of the scheduler, which lives in this process."""
    with tempfile.TemporaryDirectory() as work:
        Path(work, "in").mkdir()
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8)).save(f"{work}/a.png")
        for number in range(count):
            os.link(f"{work}/a.png", f"{work}/in/{number}.png")
        argv = [sys.executable, "-m", "selfsr_cli", "upscale", f"{work}/in", "-m", "nearest", "--scheduler", address]
        before = np.array([sum(os.times()[2:4]), time.process_time()])
        subprocess.run(argv, check=True)
        return np.array([sum(os.times()[2:4]), time.process_time()]) - before


if __name__ == "__main__":
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster):
        cpu_seconds(cluster.scheduler_address, 160, 4)  # loads the workers' libraries
        for title, side in SIDES.items():
            few, many = (cpu_seconds(cluster.scheduler_address, side, count) for count in (FEW, MANY))
            client, scheduler = 1000 * (many - few) / (MANY - FEW)
            print(f"{title}: client {client:.2f} ms, scheduler {scheduler:.2f} ms of CPU for each file")
