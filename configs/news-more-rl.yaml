# The second stage of the bundled model: an overlay for `--init`, on the export of `news`.
loss:
  reward: rouge_mean
train:
  phases: [rl]
  seed: 1
  validation_articles: 256
  checkpoint_every: 250
  keep_checkpoints: 12
rl:
  learning_rate: 0.0003
  decay: linear
  steps: 2400
  validate_every: 2400
decode:
  min_length: 50
  max_length: 85
  short_article_max_share: 0.5
