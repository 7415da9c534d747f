"""What users call: fit, experiment, sweep, evaluate and explain, and the presets that they use."""
