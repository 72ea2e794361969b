"""Our recipe: one network for the wanted directions, trained on all the evidence."""
