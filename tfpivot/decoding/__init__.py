"""Search, over the step-and-cache interface that every network offers."""
