"""The papers' own methods and baselines, on the same loop as the recipe."""
