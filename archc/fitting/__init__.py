"""Carries out a plan: the training set, the executor, and its checkpoints."""
