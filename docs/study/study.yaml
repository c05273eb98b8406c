# The part of the study `small` that tables.md shows: the models after cross-entropy training.
extends: small
tables: [loss, 1, 5, 6, 7, 8, 10]
systems:
  pg-rl: null
  cbdec-rl: null
