# The recipe of the bundled model; docs/results.md has the commands.
model:
  vocabulary_size: 6000
  min_count: 3
  embedding_size: 80
  hidden_size: 112
  attention_size: 64
  tie_embeddings: true
  max_source_length: 224
loss:
  closed_book_weight: 1/4
  coverage_weight: 0.25
  rl_weight: 0.98
  reward: rouge_lsum
train:
  batch_size: 32
  validation_pairs: 960
  validation_articles: 128
  log_every: 50
  checkpoint_every: 250
  keep_checkpoints: 6
xe:
  optimizer: adam
  learning_rate: 0.005
  steps: 1000
  validate_every: 1000
coverage:
  optimizer: adam
  learning_rate: 0.005
  decay: linear
  steps: 7500
  validate_every: 1000
rl:
  learning_rate: 0.001
  decay: linear
  steps: 1000
  patience: null
  validate_every: 500
decode:
  min_length: 55
  max_length: 100
  no_repeat_ngram: 3
  ban_unknown: true
  short_article_share: 0.25
  skip_dateline: true
  whole_sentences: true
  pair_marks: true
