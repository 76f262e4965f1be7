"""The executor for a Dask cluster that shares our file system."""

import logging
import os
import pickle
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from selfsr_cli.batch.job import Job, Outcome, Task, failure
from selfsr_cli.batch.run import Advance, grouped, in_flight
from selfsr_cli.batch.state.atomic import abandon_claims, claim
from selfsr_cli.errors import SelfsrError, SettingsError

try:
    import dask.config
    import distributed

    from selfsr_cli.batch.executors import cluster_worker
except ModuleNotFoundError:
    raise SettingsError("--scheduler needs Dask. Install it with: pip install 'selfsr[cluster]'") from None

_CONNECT_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 30  # time for a nanny to restart one, or for the first to arrive
_GROUPS_PER_THREAD = 2  # one in work and one at hand


class Cluster:
    def __init__(self, job: Job, address: str) -> None:
        self._job, self._address = replace(job, base=os.getcwd()), address
        self._groups: dict[str, list[Task]] = {}  # in flight, by key
        self._threads, self._counted_at, self._workers_seen_at = 0, -1e9, time.monotonic()
        logging.disable()  # Dask logs tracebacks for the failures that we report ourselves
        # Dask would otherwise draw lost connections out over minutes of retries.
        dask.config.set({"distributed.comm.timeouts.connect": _CONNECT_SECONDS})
        connect: Any = distributed.Client  # Dask is only partly typed
        try:
            self._client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise SelfsrError(
                f"No Dask scheduler answers at {address}: {error}\nCheck the address, and that `dask scheduler` runs."
            ) from None

    def run(self, tasks: Iterator[Task], advance: Advance) -> Iterator[Outcome]:
        def on_progress(event: tuple[float, tuple[str, int, int]]) -> None:
            key, number, pixels = event[1]
            if group := self._groups.get(key):
                advance(group[number].source, pixels)

        try:
            self._client.subscribe_topic(cluster_worker.PROGRESS_TOPIC, on_progress)
            yield from self._outcomes(self._checked(tasks))
        except BrokenPipeError:
            raise
        except (OSError, CancelledError) as error:
            raise self._lost() from error
        self._client.close()

    def abandon(self) -> None:
        """The scheduler forgets the tasks of a client that leaves. Those that have begun run to a whole file."""
        abandon_claims()
        with suppress(Exception):
            self._client.close(timeout=1)

    def _outcomes(self, tasks: Iterator[Task]) -> Iterator[Outcome]:
        # Dask blames a worker's death on everything that it held, so each suspect gets a trial of its own at the end.
        suspects: list[Task] = []
        for group, future in in_flight(grouped(tasks), self._submit, self._capacity, self._watch):
            if (outcomes := self._result(future)) is None:
                suspects += group
            yield from outcomes or ()
        for (task,), future in in_flight(([task] for task in suspects), self._submit, lambda: 1, self._watch):
            message = "killed each worker that tried it.\nGive the workers more memory, or try it without --scheduler."
            yield from self._result(future) or [failure(task.source, task.output, "killed workers", message)]
            with suppress(Exception), claim(task.output):
                pass  # clears what the last of those workers left

    def _submit(self, group: list[Task]) -> Any:
        if self._client.status != "running":
            raise self._lost()
        key = f"selfsr-{uuid.uuid4().hex}"
        self._groups[key] = group
        pickled = pickle.dumps((self._job, group))
        return self._client.submit(cluster_worker.do_group, cluster_worker.VERSION, key, pickled, key=key)

    def _result(self, future: Any) -> list[Outcome] | None:
        """None if the group's workers died."""
        try:
            outcomes: list[Outcome] = pickle.loads(future.result())
            return outcomes
        except distributed.KilledWorker:
            return None
        except (SelfsrError, OSError, CancelledError):
            raise
        except Exception as error:  # do_file raises nothing, so the worker could not even start it
            raise SelfsrError(
                f"The cluster cannot run selfsr: {error}\nInstall selfsr[cluster] on the scheduler and every worker."
            ) from None
        finally:
            del self._groups[str(future.key)]

    def _capacity(self) -> int:
        if time.monotonic() - self._counted_at > 2 or not self._threads:  # workers come and go
            self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
            if self._threads:
                self._workers_seen_at = self._counted_at
        return _GROUPS_PER_THREAD * max(self._threads, 1)

    def _watch(self) -> None:
        if self._client.status != "running":
            raise self._lost()
        self._capacity()
        if time.monotonic() - self._workers_seen_at > _SECONDS_WITHOUT_WORKERS:
            raise SelfsrError(
                f"The scheduler at {self._address} has had no workers for {_SECONDS_WITHOUT_WORKERS} s.\n"
                "Start some with `dask worker`, then rerun the same command."
            )

    def _checked(self, tasks: Iterator[Task]) -> Iterator[Task]:
        """The same tasks, once every worker has shown that it has our version and sees the first one's files."""
        for task in tasks:
            self._workers_seen_at = time.monotonic()
            self._watch()
            while not self._threads:
                time.sleep(0.2)
                self._watch()
            self._check_versions()
            self._check_files(task)
            yield task
            yield from tasks

    def _check_versions(self) -> None:
        for worker, theirs in self._ask_workers(version, "selfsr").items():
            if theirs != cluster_worker.VERSION:
                has = f"selfsr {theirs}" if isinstance(theirs, str) else "no selfsr"
                raise cluster_worker.other_version(worker, has, cluster_worker.VERSION)

    def _check_files(self, task: Task) -> None:
        def check(path: str, shown: str) -> None:
            # As bytes, since Dask's messages cannot carry a name that is not UTF-8.
            for worker, sees in self._ask_workers(os.path.exists, os.fsencode(path)).items():
                if sees is False:
                    raise SelfsrError(
                        f"The worker at {worker} cannot see {shown}.\nMount it at the same path on every machine."
                    )

        if os.path.exists(source := self._job.path(task.source)):
            check(source, source)
        # A folder of the same name on a worker's own disk would swallow the outputs, so show it a new file.
        folder = os.path.dirname(self._job.path(task.output))
        with (
            suppress(OSError),
            claim(os.path.join(folder, uuid.uuid4().hex), task.place.absolute) as probe,
            probe.open(),
        ):
            check(probe.partial, f"what is written to {folder}")

    def _ask_workers(self, function: Any, argument: object) -> dict[str, object]:
        answers: dict[str, object] = self._client.run(function, argument, on_error="return")
        return {worker: answer for worker, answer in answers.items() if not isinstance(answer, OSError)}  # it has died

    def _lost(self) -> SelfsrError:
        return SelfsrError(f"Lost the scheduler at {self._address}.\nOnce it is back, rerun the same command.")
