"""Runs PyTorch's own samples of modules and optimizers under the cross-check, against eager.

usage: samples.py [STRIDE]

Takes every STRIDE-th sample. Importing PyTorch's test library changes global settings, so this is
a program of its own.
"""

import copy
import itertools
import os
import sys
import types
import unittest
import warnings

import torch
from torch.utils._pytree import tree_map_only

import guardjit

# The library derives its test classes from this package's, and the samples use none of them.
sys.modules.setdefault("expecttest", types.SimpleNamespace(TestCase=unittest.TestCase))

from torch.testing._internal.common_modules import module_db  # noqa: E402
from torch.testing._internal.common_optimizers import optim_db  # noqa: E402


def module_samples():
    for info, training in itertools.product(module_db, (False, True)):
        if training and not info.train_and_eval_differ:
            continue
        samples = info.module_inputs_func(
            info, device="cpu", dtype=torch.float64, requires_grad=False, training=training
        )
        for sample in filter(lambda sample: sample.forward_input, samples):
            yield f"{info.name} {sample.desc}", run_module, (info, sample, training)


def run_module(compile_with, info, sample, training):
    made, given = copy.deepcopy((sample.constructor_input, sample.forward_input))
    module = info.module_cls(*made.args, **made.kwargs).to(torch.float64).train(training)
    compiled, results = compile_with(module), []
    for step in range(8):
        if step == 4:
            for parameter in module.parameters():
                parameter.data = parameter.data / 2
        if step == 6:
            module.train(not training)
        args, kwargs = tree_map_only(torch.Tensor, torch.clone, (given.args, given.kwargs))
        results.append(compiled(*args, **kwargs))
    return results


def optimizer_samples():
    for info in optim_db:
        if not (info.only_supports_sparse_grads or info.step_requires_closure):
            for sample in info.optim_inputs_func(device="cpu"):
                yield f"{info.name} {sample.desc}", run_optimizer, (info, sample)


def run_optimizer(compile_with, info, sample):
    parameters = [torch.nn.Parameter(torch.randn(2, 3)) for _ in range(2)]
    optimizer = info.optim_cls(parameters, **copy.deepcopy(sample.kwargs))
    step = compile_with(lambda: optimizer.step())
    for index in range(6):
        if index == 4:
            optimizer.param_groups[0]["lr"] = optimizer.param_groups[0]["lr"] / 2
        for parameter in parameters:
            parameter.grad = torch.randn(2, 3)
        step()
    return parameters


def outcome(run, compiler, arguments):
    torch._dynamo.reset()
    torch.manual_seed(0)
    return run(lambda model: compiler(model, backend="eager"), *arguments)


def main():
    os.environ["GUARDJIT_CROSS_CHECK"] = "1"
    warnings.simplefilter("ignore")
    stride = int(sys.argv[1]) if sys.argv[1:] else 1
    samples = [*module_samples(), *optimizer_samples()][::stride]
    faults = entries = fallbacks = 0
    for index, (name, run, arguments) in enumerate(samples):
        eager = outcome(run, lambda model, backend: model, arguments)
        if index % 2:
            guardjit.enable()
        try:
            ours = outcome(run, torch.compile if index % 2 else guardjit.compile, arguments)
            stats = guardjit.stats()
            torch.testing.assert_close(ours, eager, equal_nan=True)
        except Exception as error:
            faults += 1
            print(f"{name}: {error!r}"[:300], flush=True)
        else:
            entries += stats["entries"]
            fallbacks += stats["fallback_guards"]
        guardjit.disable()
    print(
        f"{len(samples)} samples, {entries} entries, {fallbacks} fallback guards, {faults} faults"
    )
    return faults or fallbacks or not entries


if __name__ == "__main__":
    sys.exit(bool(main()))
