"""A server that decodes several requests in turn, each with a new KV cache, beside stock."""

import argparse
import gc
import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers
from isolation import in_own_process
from workloads import decoder, tokens

import guardjit

TOKENS = 12

# Each takes the model and a compiler, and returns a function of the token and the cache.
Step = Callable[[torch.Tensor, Any], object]


def by_keyword(model: Any, compiler: Any) -> Step:
    step = compiler(model.forward)
    return lambda ids, cache: step(input_ids=ids, past_key_values=cache)


def by_position(model: Any, compiler: Any) -> Step:
    step: Step = compiler(lambda ids, cache: model(ids, past_key_values=cache).logits)
    return step


def in_list(model: Any, compiler: Any) -> Step:
    step = compiler(lambda ids, state: state[0](ids, past_key_values=state[1]).logits)
    return lambda ids, cache: step(ids, [model, cache])


def on_model(model: Any, compiler: Any) -> Step:
    step = compiler(lambda ids: model(ids, past_key_values=model.cache).logits)

    def attach_and_step(ids: torch.Tensor, cache: Any) -> object:
        vars(model)["cache"] = cache
        return step(ids)

    return attach_and_step


WAYS = {way.__name__: way for way in (by_keyword, by_position, in_list, on_model)}


class GraphClock:
    """A backend that runs each graph as traced, and adds up the time that this takes."""

    seconds = 0.0

    def __call__(self, graph: Any, _: object) -> Callable[..., Any]:
        def timed(*inputs: Any) -> Any:
            self.seconds -= time.thread_time()
            outputs = graph.forward(*inputs)
            self.seconds += time.thread_time()
            return outputs

        return timed


def megabytes_resident() -> float:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmRSS")) / 1024


@torch.no_grad()
def measure(way: str, cache_kind: str, engine: str, options: argparse.Namespace) -> str:
    model, clock, token = decoder("llama", options.layers), GraphClock(), tokens(1)
    compiler: Any = guardjit.compile if engine == "guardjit" else torch.compile
    is_dynamic = cache_kind == "dynamic"
    step = WAYS[way](model, lambda f: compiler(f, backend=clock, dynamic=is_dynamic))

    def new_cache() -> Any:
        cache = None if is_dynamic else transformers.StaticCache(model.config, 2 * TOKENS)
        return model(tokens(5), past_key_values=cache).past_key_values

    step(token, new_cache())
    guardjit.wait()
    gc.collect()
    gc.freeze()
    before, times = megabytes_resident(), []
    for _ in range(options.requests // options.at_once):
        caches = [new_cache() for _ in range(options.at_once)]
        for _, cache in itertools.product(range(TOKENS), caches):
            start = time.thread_time() - clock.seconds
            step(token, cache)
            times.append((time.thread_time() - clock.seconds - start) * 1e6)
    percentiles = statistics.quantiles(times, n=100)
    figures = statistics.mean(times), percentiles[49], percentiles[98], max(times)
    return "".join(f"{us:9.0f}" for us in figures) + f"{megabytes_resident() - before:12.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench server", description=__doc__)
    parser.add_argument("ways", nargs="*", default=list(WAYS), help="how the cache is passed")
    parser.add_argument("--caches", nargs="+", default=["static", "dynamic"])
    parser.add_argument("--engines", nargs="+", default=["stock", "guardjit"])
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--requests", type=int, default=320)
    parser.add_argument("--at-once", type=int, default=4)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(f"{'us, without the graph':30}     mean      p50      p99    worst  growth, MB")
    for way, kind, engine in itertools.product(options.ways, options.caches, options.engines):
        row = in_own_process(measure, way, kind, engine, options)
        print(f"{way:12} {kind:8} {engine:8}{row}", flush=True)


if __name__ == "__main__":
    main()
