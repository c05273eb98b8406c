"""The `cbsum` command: one module for each verb, which imports the library only when it runs."""
