"""The training loop, which can be stopped and goes on where it was."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from tqdm import tqdm

from pixhound.common.files import replacing

_WARM_UP, _SAVE_EVERY = 30, 100  # steps


def divergence(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Between two sets of log odds."""
    return functional.kl_div(found.log_softmax(1), wanted.softmax(1), reduction="batchmean")


def tune(model: torch.nn.Module, loss: Callable[[int], Any], rate: float, steps: int, checkpoint: Path) -> None:
    """Lowers the `loss` of each step. `rate` is a share of each layer's typical weight.

    It goes on from `checkpoint` if that exists, and ends as an unbroken run would.
    """
    optimiser = torch.optim.Adam([{"params": [each], "lr": rate * each.std().item()} for each in model.parameters()])
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min(1, (at + 1) / _WARM_UP) * (1 - at / steps))
    parts: tuple[Any, ...] = (model, optimiser, schedule)
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for step in tqdm(range(done, steps), "training", mininterval=10):
        optimiser.zero_grad()
        loss(step).backward()
        optimiser.step()
        schedule.step()
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
            with replacing(checkpoint) as file:
                torch.save((step + 1, [part.state_dict() for part in parts]), file)
