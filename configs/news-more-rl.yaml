# An overlay for `--init`: more RL for the pointer decoder of a `news` model, in the free style.
loss:
  reward: rouge_mean
  rl_normalization: reference
train:
  phases: [rl]
  seed: 1
  decoder_stride: 1
  validation_articles: 256
  checkpoint_every: 200
rl:
  learning_rate: 0.0003
  decay: linear
  steps: 1600
  validate_every: 1600
decode:
  no_splices: false
  min_length: 50
  max_length: 86
  no_repeat_ngram: 4
