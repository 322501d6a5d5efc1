"""Exports a model to ONNX."""
