"""Writes a network that takes pixels as ONNX."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from pixhound.common.settings import SCENE_SIDE


def as_onnx(network: torch.nn.Module) -> onnx.ModelProto:
    pixels, axes = torch.zeros(2, SCENE_SIDE, SCENE_SIDE, 3, dtype=torch.uint8), {"pixels": {0: "photos"}}
    with warnings.catch_warnings(action="ignore"), io.BytesIO() as file:
        options = {"input_names": ["pixels"], "dynamic_axes": axes, "dynamo": False, "opset_version": 20}
        torch.onnx.export(network.eval(), (pixels,), file, **options)  # type: ignore[arg-type]
        return onnx.load_from_string(file.getvalue())


def save_small(network: torch.nn.Module, path: Path) -> None:
    """Rounded weights are kept in bytes, and the others in 16 bits, which ONNX Runtime widens as it loads the file."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC  # these suit any processor
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(as_onnx(network).SerializeToString(), options)
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if (values := numpy_helper.to_array(tensor)).ndim > 1 and values.dtype == np.float32:
            half = f"{tensor.name}.half"
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [half], [tensor.name], to=onnx.TensorProto.FLOAT))
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), half))
    onnx.save(model, path)
