# 1.2 million parameters, and under half an hour on a laptop's CPU.
model:
  vocabulary_size: 8000
  min_count: 3
  embedding_size: 96
  hidden_size: 96
  attention_size: 64
  tie_embeddings: true
  max_source_length: 200
loss:
  closed_book_weight: 1/2
  rl_weight: 0.99
  reward: rouge_lsum
train:
  batch_size: 32
  validation_pairs: 640
  log_every: 25
  checkpoint_every: 250
xe:
  optimizer: adam
  learning_rate: 0.005
  decay: linear
  steps: null
  minutes: 19
  patience: 4
  validate_every: 500
coverage:
  optimizer: adam
  learning_rate: 0.002
  decay: linear
  steps: null
  minutes: 3
  patience: 2
  validate_every: 250
rl:
  learning_rate: 0.0003
  minutes: 4
  patience: 3
  validate_every: 100
decode:
  no_repeat_ngram: 3
  ban_unknown: true
  short_article_share: 0.25
