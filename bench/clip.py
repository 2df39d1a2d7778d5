"""The image half of CLIP ViT-B/32 on ONNX Runtime, with random weights, which take as long as the real ones."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from pixhound.common.cores import usable_cores
from pixhound.neural.runtime import session

BATCH = 32
_WIDTH, _HEADS, _LAYERS, _PATCH, _SIDE = 768, 12, 12, 32, 224
_TOKENS = (_SIDE // _PATCH) ** 2 + 1


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: dict[str, Any] = {}
        self._names, self._random = map(str, itertools.count()), np.random.default_rng(0)

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of an earlier output, or an array."""
        from onnx.helper import make_node

        names = [each if isinstance(each, str) else next(self._names) for each in inputs]
        self.constants |= {name: each for name, each in zip(names, inputs, strict=True) if not isinstance(each, str)}
        self.nodes.append(make_node(operator, names, [output := next(self._names)], **attributes))
        return output

    def weights(self, *shape: int) -> Any:
        return self._random.standard_normal(shape, np.float32) * 0.02

    def dense(self, tokens: str, inputs: int, outputs: int) -> str:
        return self.add("Add", self.add("MatMul", tokens, self.weights(inputs, outputs)), self.weights(outputs))

    def norm(self, tokens: str) -> str:
        return self.add("LayerNormalization", tokens, 1 + self.weights(_WIDTH), self.weights(_WIDTH))

    def layer(self, tokens: str) -> str:
        """With ONNX Runtime's fused attention and activation, as its own optimiser would make it."""
        fused: dict[str, Any] = {"domain": "com.microsoft"}
        projections = self.weights(_WIDTH, 3 * _WIDTH), self.weights(3 * _WIDTH)
        attended = self.add("Attention", self.norm(tokens), *projections, num_heads=_HEADS, **fused)
        tokens = self.add("Add", tokens, self.dense(attended, _WIDTH, _WIDTH))
        hidden = self.add("QuickGelu", self.dense(self.norm(tokens), _WIDTH, 4 * _WIDTH), **fused)
        return self.add("Add", tokens, self.dense(hidden, 4 * _WIDTH, _WIDTH))


def batch_runner() -> Callable[[], Any]:
    """Embeds one batch on all cores. It is not charged for decoding."""
    import onnx

    graph, helper = _Graph(), onnx.helper
    patches = graph.add("Conv", "pixels", graph.weights(_WIDTH, 3, _PATCH, _PATCH), strides=[_PATCH] * 2)
    tokens = graph.add("Transpose", graph.add("Reshape", patches, np.array([BATCH, _WIDTH, -1])), perm=[0, 2, 1])
    tokens = graph.add("Concat", graph.weights(BATCH, 1, _WIDTH), tokens, axis=1)
    tokens = graph.norm(graph.add("Add", tokens, graph.weights(_TOKENS, _WIDTH)))
    for _ in range(_LAYERS):
        tokens = graph.layer(tokens)
    output = graph.dense(graph.norm(graph.add("Gather", tokens, np.array(0), axis=1)), _WIDTH, 512)

    pixels = graph.weights(BATCH, 3, _SIDE, _SIDE)
    shapes = {"pixels": pixels.shape, output: (BATCH, 512)}
    ends = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)] for name, shape in shapes.items())
    constants = [onnx.numpy_helper.from_array(array, name) for name, array in graph.constants.items()]
    versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "clip", *ends, constants), opset_imports=versions, ir_version=10
    )
    runner = session(model.SerializeToString(), usable_cores())
    return lambda: runner.run(None, {"pixels": pixels})
