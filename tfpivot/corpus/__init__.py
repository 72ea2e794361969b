"""Users' files as pairs, captions and sentences. No TensorFlow."""
