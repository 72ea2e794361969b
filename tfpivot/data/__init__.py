"""Vocabularies, image features, TFRecords and tf.data pipelines."""
