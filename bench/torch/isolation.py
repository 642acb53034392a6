"""So that no measurement meets a heap or a model that another has used."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor


def in_own_process[**P, R](job: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    method = multiprocessing.get_start_method(allow_none=True) or "fork"
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        return pool.submit(job, *args, **kwargs).result()
