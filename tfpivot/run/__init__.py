"""The run folder, the runner, exporting and the outcome."""
