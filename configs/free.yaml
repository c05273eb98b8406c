# An overlay for summaries that are truly reworded: all training goes to the decoders.
loss:
  selection_weight: 0
train:
  decoder_stride: 1
rl:
  # At 0.0003, RL made summaries a seventh to a fifth longer.
  learning_rate: 0.0001
decode:
  no_splices: false
