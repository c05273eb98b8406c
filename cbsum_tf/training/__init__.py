"""Training runs: phases, validation, checkpoints, devices and workers."""
