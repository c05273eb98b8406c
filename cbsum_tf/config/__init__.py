"""The settings, their presets and their checks."""
