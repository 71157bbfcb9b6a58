"""What the teacher's and the student's training have in common."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch import nn
from torch.optim import Optimizer

from tagger.training.distill.work_folder import Saved

# It is told how much is done, and of how much.
Report = Callable[[int, int], object]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Where it must be emulated, bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, torch.bfloat16, has_bfloat16(device))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make the block repeatable, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def resumable_steps(
    count: int, model: nn.Module, optimizer: Optimizer, saved: Saved, report: Report
) -> Iterator[int]:
    """The numbers of the steps that are still to take. Their results are saved now and then."""
    done = 0
    if state := saved.read():
        done = state["done"]
        model.load_state_dict(state["model"], strict=False)
        if done < count:
            optimizer.load_state_dict(state["optimizer"])

    def snapshot() -> dict[str, object]:
        frozen = {name for name, weights in model.named_parameters() if not weights.requires_grad}
        learned = {name: value for name, value in model.state_dict().items() if name not in frozen}
        moments = optimizer.state_dict() if done < count else None
        return {"done": done, "model": learned, "optimizer": moments}

    report(done, count)
    while done < count:
        yield done
        done += 1
        if done == count:
            saved.write(snapshot())
        else:
            saved.write_if_due(snapshot)
        report(done, count)
