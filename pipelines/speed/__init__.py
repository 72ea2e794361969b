"""Our decoding and training speed, beside CTranslate2 and PyTorch on the same cores."""
