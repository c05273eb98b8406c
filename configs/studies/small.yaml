# The same rows at the sizes of `small`, for two CPU cores.
extends: paper
config: [small]
articles: 2000
set:
  loss.rl_weight: 0.9984
  train: {validation_articles: 128, log_every: 100}
  # Every row takes the same steps, however long they last.
  xe: {steps: 6000, minutes: null, patience: null, validate_every: 1000}
  coverage: {steps: 500, minutes: null, patience: null, validate_every: 500}
  rl: {steps: 400, minutes: null, patience: null, validate_every: 400, decay: linear}
  # As `paper` decodes.
  decode:
    min_length: 35
    max_length: 100
    no_repeat_ngram: 0
    ban_unknown: false
    short_article_share: null
systems:
  pg: {seeds: [0, 1, 2]}
  cbdec: {seeds: [0, 1, 2]}
  # Just above the parameters of the two-decoder model, as in the paper.
  pg-big:
    set:
      model: {embedding_size: 104, hidden_size: 104, attention_size: 72}
