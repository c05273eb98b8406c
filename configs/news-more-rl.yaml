# The second stage of the bundled model: an overlay for `--init`, on the export of `news`.
loss:
  reward: rouge_mean
train:
  phases: [rl]
  seed: 1
  validation_articles: 256
  checkpoint_every: 200
rl:
  learning_rate: 0.0003
  decay: linear
  steps: 1600
  validate_every: 1600
decode:
  min_length: 50
  max_length: 86
  no_repeat_ngram: 4
  no_splices: true
  short_article_max_share: 0.5
