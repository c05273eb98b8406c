# Jiang and Bansal (2018), Appendix C, and See et al. (2017) where it defers to them.
model:
  vocabulary_size: 50000
  embedding_size: 128
  hidden_size: 256
  attention_size: 512
  max_source_length: 400
  max_target_length: 100
loss:
  closed_book_weight: 2/3
  coverage_weight: 1.0
  rl_weight: 0.9984
train:
  phases: [xe, coverage, rl]
  batch_size: 16
  clip_norm: 2.0
xe:
  optimizer: adagrad
  learning_rate: 0.15
  steps: 240000
coverage:
  optimizer: adagrad
  learning_rate: 0.15
  steps: 3000
rl:
  optimizer: adam
  learning_rate: 0.000001
  # The paper gives no length for this phase.
  patience: 10
  monitor: rouge
decode:
  beam_size: 4
  min_length: 35
  max_length: 100
