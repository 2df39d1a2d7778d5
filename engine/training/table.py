"""Fits the word table to the finished network: how words add up in a clause, and what a cosine to each is worth."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.nn import functional

from pixhound.search.scorer import BEST_GUESS, LIKELY

_STEPS, _BATCH = 200, 1024
_STEEPNESS, _STEEPNESS_FOR_CAPTIONS = 25, 18  # turn cosines into log odds
_STIFFNESS = 2e-3  # keeps what is a word's own small, where few captions or labels speak for it
_USUAL_LEVEL = -8
_PRECISION = 0.85  # of the guesses that count as likely. Other photos are harder, so it has a margin over 0.8


class Labelled(NamedTuple):
    cosines: torch.Tensor  # (pictures, words)
    is_shown: torch.Tensor  # as the teacher sees it


def _minimise(loss: Callable[[], torch.Tensor], rates: dict[nn.Parameter, float]) -> None:
    optimiser = torch.optim.Adam([{"params": [parameter], "lr": rate} for parameter, rate in rates.items()])
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()


def fit_clauses(
    vectors: torch.Tensor, captions: Sequence[tuple[list[int], int]], photos: torch.Tensor, seed: int
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The entries that the captions use, their directions within a clause, and every entry's weight there.

    They start from the teacher's `vectors`, and are fitted so that a caption's sum picks out its photo. An entry that
    no caption has gets the weight that its direction suggests.
    """
    bags = nn.utils.rnn.pad_sequence([torch.tensor(entries) for entries, _ in captions], True, -1)
    used, answers = bags[bags >= 0].unique(), torch.tensor([photo for _, photo in captions])
    bags, chance = torch.searchsorted(used, bags).where(bags >= 0, len(used)), torch.Generator().manual_seed(seed)
    shifts = nn.Parameter(torch.zeros_like(vectors[used]))
    suggested, own = nn.Parameter(torch.zeros(vectors.shape[1])), nn.Parameter(torch.zeros(len(used)))

    def loss() -> torch.Tensor:
        weighted = functional.normalize(vectors[used] + shifts) * (vectors[used] @ suggested + own).exp()[:, None]
        chosen = torch.randint(len(answers), [_BATCH], generator=chance)
        sums = functional.embedding_bag(bags[chosen], functional.pad(weighted, (0, 0, 0, 1)), mode="sum")
        log_odds = _STEEPNESS_FOR_CAPTIONS * functional.normalize(sums) @ photos.T
        mistakes = functional.cross_entropy(log_odds, answers[chosen])
        return mistakes + _STIFFNESS * (shifts.square().sum() + (own.square().sum() + suggested.square().sum()) / 10)

    _minimise(loss, {shifts: 0.006, suggested: 0.1, own: 0.1})
    with torch.no_grad():
        is_frequent = bags.flatten().bincount()[: len(used)] >= 3  # the others have hardly moved
        directions = functional.normalize(vectors[used] + shifts)[is_frequent]
        return used[is_frequent], directions, (vectors @ suggested).index_add(0, used, own).exp()


def fit_levels(
    directions: torch.Tensor, labelled: torch.Tensor, seen: Labelled, unseen: Labelled
) -> tuple[float, torch.Tensor]:
    """A picture shows an entry with log odds of a steepness times their cosine, plus the entry's level.

    An entry that is not among the `labelled` gets the level that its direction suggests. The last word goes to the
    `unseen` pictures, since the network is surer of those that it was trained on than it will ever be again.
    """
    best = seen.cosines.topk(1 + len(seen.cosines) // 4, dim=0)  # the rest are too far from the word to matter
    is_shown = seen.is_shown.gather(0, best.indices).float()
    usual = nn.Parameter(torch.tensor(float(_USUAL_LEVEL)))
    suggested, own = nn.Parameter(torch.zeros(directions.shape[1])), nn.Parameter(torch.zeros(len(labelled)))

    def loss() -> torch.Tensor:
        log_odds = _STEEPNESS * best.values + usual + directions[labelled] @ suggested + own
        mistakes = functional.binary_cross_entropy_with_logits(log_odds, is_shown, reduction="sum") / len(seen.cosines)
        return mistakes + _STIFFNESS / 10 * (own.square().sum() + suggested.square().sum())

    _minimise(loss, dict.fromkeys([usual, suggested, own], 0.1))
    levels = (usual + directions @ suggested).index_add(0, labelled, own).detach()
    log_odds = (_STEEPNESS * unseen.cosines + levels[labelled]).flatten()
    # Only the pairs that might be hits matter, and the countless others would decide the fit.
    log_odds, pairs = log_odds.topk(2 * int(unseen.is_shown.sum()))
    is_right = unseen.is_shown.flatten()[pairs]
    scale = LogisticRegression().fit(log_odds[:, None], is_right).coef_.item()
    are_precise = is_right.cumsum(0) >= _PRECISION * torch.arange(1, len(pairs) + 1)
    cut = log_odds[are_precise].min() if are_precise.any() else log_odds[0]
    return _STEEPNESS * scale, (levels - cut) * scale + math.log(LIKELY / (BEST_GUESS - LIKELY))
