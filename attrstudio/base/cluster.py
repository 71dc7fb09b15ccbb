"""Per-picture work on a Dask cluster that the user runs and trusts: code and results travel as pickles."""

import io
import logging
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any, TypeVar

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import Executor, run_ahead

T = TypeVar("T")
R = TypeVar("R")
PATIENCE = 10  # seconds for the scheduler to answer
WORKER_PATIENCE = 60  # seconds for a worker to appear, at the start or after the last was lost


class Cluster:
    """If a worker is lost, the scheduler runs its tasks again on the others."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        from dask import delayed

        # The function may hold a model of megabytes. As a task of its own it is sent once, and, unlike
        # scattered data, outlives any worker.
        held = self._client.compute(delayed(_Parcel(function), traverse=False, pure=False))

        def submit(item: T) -> Any:
            portable = item.portable() if hasattr(item, "portable") else item
            return _Answer(self._client.submit(_run, held, _Parcel(portable), pure=False), self._client)

        yield from run_ahead(submit, items, 4 * max(1, sum(self._client.nthreads().values())))


class _Parcel:
    """Whatever travels, in either direction.

    Dask looks inside tuples and dataclasses for tasks, and leaves other objects alone. Windows and Unix
    cannot unpickle each other's `Path`, so each one inside travels as text.
    """

    def __init__(self, content: Any) -> None:
        self.content = content

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, value: Any) -> Any:
                if isinstance(value, PurePath):
                    return _path, (str(value), isinstance(value, PureWindowsPath))
                return super().reducer_override(value)

        Pickler(packed := io.BytesIO()).dump(self.content)
        return _unpacked, (packed.getvalue(),)


def _unpacked(packed: bytes) -> _Parcel:
    return _Parcel(pickle.loads(packed))


def _path(text: str, of_windows: bool) -> PurePath:
    """On the other kind of system it is only a name, and it becomes a `Path` again when it comes home."""
    if of_windows == (os.name == "nt"):
        return Path(text)
    return PureWindowsPath(text) if of_windows else PurePosixPath(text)


def _run(function: _Parcel, item: _Parcel) -> _Parcel:
    return _Parcel(function.content(item.content))


class _Answer:
    """A Dask future that gives up when there is nobody left to work on it."""

    def __init__(self, future: Any, client: Any) -> None:
        self._future, self._client = future, client

    def result(self) -> Any:
        from distributed import CancelledError, KilledWorker

        while True:
            try:
                return self._future.result(timeout=1).content
            except TimeoutError:
                _wait_for_worker(self._client)
            except KilledWorker as error:
                raise AttrstudioError(
                    "One picture ended several of the cluster's workers. Do they lack memory?"
                ) from error
            except CancelledError as error:
                raise AttrstudioError("The connection to the Dask scheduler was lost.") from error

    def cancel(self) -> None:
        self._future.release()


def _wait_for_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, WORKER_PATIENCE)
    except TimeoutError as error:
        raise AttrstudioError("The Dask cluster has no workers.") from error
    except (OSError, RuntimeError, AttributeError) as error:  # a closing client drops its scheduler
        raise AttrstudioError("The connection to the Dask scheduler was lost.") from error


def _check_workers(client: Any) -> None:
    def version() -> str | None:  # local, so that it travels whole to a worker that lacks attrstudio
        try:
            return import_module("attrstudio").__version__
        except ImportError:
            return None

    _wait_for_worker(client)
    for worker, found in client.run(version).items():
        if found != version():
            has = f"has attrstudio {found}" if found else "lacks attrstudio"
            raise AttrstudioError(f"The Dask worker {worker} {has}. Install version {version()} there.")


@contextmanager
def connect(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise AttrstudioError(
            'A cluster needs more packages. In the source folder, run: pip install ".[cluster]"'
        ) from error
    if not address.strip():
        raise AttrstudioError("The scheduler's address is empty.")
    # Dask logs tracebacks as it tries to reconnect, and our one line says what went wrong.
    logging.getLogger("distributed").handlers = [logging.NullHandler()]
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except ValueError as error:
        raise AttrstudioError(
            f"{address} is no scheduler's address. One looks like tcp://HOST:8786."
        ) from error
    except (OSError, RuntimeError, TypeError) as error:
        raise AttrstudioError(f"No Dask scheduler answers at {address}.") from error
    with closing(client):
        _check_workers(client)
        yield Cluster(client)
