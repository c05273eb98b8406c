# The schedule of `--init` when no --config is given. It lies over the model's own recipe.
model:
  min_articles: 3
loss:
  rl_normalization: reference
train:
  phases: [xe]
  decoder_stride: 1
xe:
  optimizer: adam
  learning_rate: 0.001
  decay: none
  steps: 20000
  minutes: null
  patience: 3
  monitor: loss
  validate_every: 100
decode:
  no_splices: true
  lead: false  # the new references decide whether a text's first sentence belongs
