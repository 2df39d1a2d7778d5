"""The optional CLIP or SigLIP model: fetched and exported once with transformers, then run by ONNX Runtime."""
