"""ONNX Runtime, for dense models that were imported from safetensors, on a CPU."""
