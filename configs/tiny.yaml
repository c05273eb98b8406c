# For the demo and the tests: it learns a toy task in a minute.
model:
  vocabulary_size: 500
  min_count: 20
  embedding_size: 32
  hidden_size: 32
  attention_size: 32
  max_source_length: 60
  max_target_length: 24
loss:
  closed_book_weight: 1/2
  rl_weight: 0.9
train:
  validation_pairs: 128
  validation_articles: 32
  log_every: 20
  checkpoint_every: 200
xe:
  optimizer: adam
  learning_rate: 0.01
  decay: linear
  steps: 600
  validate_every: 200
coverage:
  optimizer: adam
  learning_rate: 0.001
  steps: 60
rl:
  learning_rate: 0.0001
  steps: 20
