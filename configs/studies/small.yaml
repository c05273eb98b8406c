# The rows of `paper` with a model of 1.1 million parameters, for two CPU cores. The sizes are
# stated here, and not taken from the recipe `small`, so that tuning that recipe leaves this study
# and its stored results alone. It decodes as `paper` does.
extends: paper
articles: 2000
set:
  model:
    vocabulary_size: 8000
    min_count: 3
    embedding_size: 96
    hidden_size: 96
    attention_size: 64
    tie_embeddings: true
    max_source_length: 200
  loss: {closed_book_weight: 1/2, reward: rouge_lsum}
  train: {batch_size: 32, validation_pairs: 640, validation_articles: 128, checkpoint_every: 250}
  # Every row takes the same steps, however long they last.
  xe: {optimizer: adam, learning_rate: 0.005, decay: linear, steps: 6000, validate_every: 1000}
  coverage: {optimizer: adam, learning_rate: 0.002, decay: linear, steps: 500, validate_every: 500}
  rl: {learning_rate: 0.0003, decay: linear, steps: 400, patience: null, validate_every: 400}
systems:
  pg: {seeds: [0, 1, 2]}
  cbdec: {seeds: [0, 1, 2]}
  # Just above the parameters of the two-decoder model, as in the paper.
  pg-big:
    set:
      model: {embedding_size: 104, hidden_size: 104, attention_size: 72}
