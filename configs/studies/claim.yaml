# A test of the paper's central claim: does the closed-book decoder improve the pointer-generator?
# Judge it by "p over seeds". Systems of `small` that these tables do not show are not trained.
extends: small
meteor: false
tables: [loss, 5, 1, blocked]
set:
  # Tied embeddings would give the baseline a second gradient path into them.
  model.tie_embeddings: false
  train.validation_pairs: 2000
  train.validation_articles: 64
  xe.steps: 4000
systems:
  pg: {seeds: [0, 1, 2]}
  # This γ gave a lower validation loss than the paper's 2/3 in a pilot.
  cbdec: {set: {loss.closed_book_weight: 1/3}, seeds: [0, 1, 2]}
  pg-rl: null
  cbdec-rl: null
  gamma-1-2: null
  gamma-5-6: null
  gamma-10-11: null
