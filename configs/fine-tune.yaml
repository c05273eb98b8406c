# The schedule of `--init` when no --config is given. It lies over the model's own recipe.
train:
  phases: [xe]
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
  no_splices: false  # the new summaries may have words of their own
