from typing import NamedTuple


class NeuralModel(NamedTuple):
    name: str
