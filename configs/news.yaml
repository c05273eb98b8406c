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
  rl_weight: 0.9984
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
  learning_rate: 0.00025
  decay: linear
  steps: 800
  patience: null
  validate_every: 800
decode:
  min_length: 50
  max_length: 85
  no_repeat_ngram: 3
  ban_unknown: true
  short_article_share: 0.25
  short_article_max_share: 0.5
  skip_dateline: true
  whole_sentences: true
  pair_marks: true
