"""The learned reader, run with ONNX Runtime. review/training/MODEL_CARD.md describes it."""
