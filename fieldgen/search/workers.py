"""Run tasks on this machine's cores, or on a Dask cluster."""

import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypeVar

from joblib import Parallel, delayed

from fieldgen.errors import InputError
from fieldgen.spec.files import quoted

Result = TypeVar("Result")
Arguments = tuple[Any, ...]
CONNECT_SECONDS = 10
MOST_JOBS = 256


class Workers(Protocol):
    def run(self, task: Callable[..., Result], calls: Sequence[Arguments]) -> Iterator[tuple[int, Result]]:
        """Each call's index and result, as they finish."""


@contextmanager
def workers(jobs: int | None, cluster: str | None) -> Iterator[Workers]:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"--jobs must be from 1 to {MOST_JOBS}")
    if cluster is None:
        yield _Local(jobs or -1)
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--cluster needs Dask: pip install 'fieldgen[cluster]'") from error
    try:
        client = Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {quoted(cluster)}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"the Dask scheduler at {quoted(cluster)} has no workers") from error
        yield _Cluster(client)


class _Local:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs

    def run(self, task: Callable[..., Result], calls: Sequence[Arguments]) -> Iterator[tuple[int, Result]]:
        parallel = Parallel(
            self._jobs, return_as="generator_unordered", batch_size=1, initializer=_leave_interrupts_to_parent
        )
        with warnings.catch_warnings():
            # After Ctrl-C, joblib would warn of the tasks that it cancels.
            warnings.filterwarnings("ignore", module="joblib")
            yield from parallel(delayed(_indexed)(index, task, call) for index, call in enumerate(calls))


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    def run(self, task: Callable[..., Result], calls: Sequence[Arguments]) -> Iterator[tuple[int, Result]]:
        from distributed import as_completed

        # Bound in advance, or Dask would take the arguments apart to look for tasks in them.
        futures = [
            self._client.submit(partial(_indexed, index, task, call), pure=False)
            for index, call in enumerate(calls)
        ]
        for future in as_completed(futures, loop=self._client.loop):
            yield future.result()


def _indexed(index: int, task: Callable[..., Result], call: Arguments) -> tuple[int, Result]:
    return index, task(*call)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
