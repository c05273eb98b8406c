# A million parameters, and under a quarter of an hour on a laptop's CPU.
model:
  vocabulary_size: 8000
  min_count: 3
  min_articles: 3
  embedding_size: 80
  hidden_size: 64
  attention_size: 32
  tie_embeddings: true
  max_source_length: 400
loss:
  closed_book_weight: 1/2
  selection_weight: 8
  rl_weight: 0.9984
  reward: rouge_lsum
  rl_normalization: reference
train:
  batch_size: 32
  decoder_stride: 2
  dropout: 0.1
  validation_pairs: 640
  log_every: 25
  checkpoint_every: 250
xe:
  optimizer: adam
  learning_rate: 0.005
  decay: linear
  steps: null
  minutes: 9
  patience: 4
  validate_every: 500
coverage:
  optimizer: adam
  learning_rate: 0.001
  decay: linear
  steps: null
  minutes: 1.5
  patience: 2
  validate_every: 250
rl:
  learning_rate: 0.0003
  minutes: 1.5
  patience: 3
  validate_every: 100
decode:
  no_splices: true
  check_language: true
  no_repeat_ngram: 3
  ban_unknown: true
  short_article_share: 0.25
