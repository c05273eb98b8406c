"""Run folders and exports on disk, and the models that they hold."""
