# The schedule of `--init` when no --config is given. It lies over the model's own recipe.
model:
  min_articles: 3
loss:
  rl_normalization: reference
train:
  phases: [xe]
  decoder_stride: 1
  dropout: 0.4  # a few thousand pairs are soon overfitted
xe:
  optimizer: adam
  learning_rate: 0.002
  decay: linear
  steps: 5000
  epochs: 4
  minutes: null
  patience: null
  monitor: loss
  validate_every: 100
decode:
  no_splices: true
  lead: false  # the new references decide whether a text's first sentence belongs
