"""All that the presets score differently, in one row each."""

from collections.abc import Callable
from typing import NamedTuple

from pixhound.common.settings import Settings
from pixhound.search.keywords import Keyword, LearnedKeyword, WeightedLinks
from pixhound.search.logic import AllOf, MeanOf


class Policy(NamedTuple):
    all_of: type[AllOf]
    keyword: Callable[..., Keyword]
    colour_intolerance: float  # at 40, "no green" gives a photo that is a tenth green under a fifth of full marks
    # Distances vary far less than shares and probabilities do, so beside text an example is raised to this power.
    example_emphasis: int


_POLICIES = {"default": Policy(AllOf, LearnedKeyword, 40, 4), "paper": Policy(MeanOf, WeightedLinks, 0, 1)}


def policy_of(settings: Settings) -> Policy:
    return _POLICIES[settings.preset]
