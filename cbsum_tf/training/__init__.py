"""A whole recipe, from the first step to the last phase's best checkpoint."""
