"""The Keras functional models."""
