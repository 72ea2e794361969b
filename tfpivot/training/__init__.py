"""The one training loop: devices, checkpoints, summaries, the run folder."""
