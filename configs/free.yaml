# An overlay for summaries that are truly reworded: all training goes to the decoders.
loss:
  selection_weight: 0
train:
  decoder_stride: 1
decode:
  no_splices: false
