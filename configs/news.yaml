# The recipe of the bundled model; docs/results.md has the commands.
model:
  vocabulary_size: 16000
  min_count: 3
  min_articles: 3
  embedding_size: 96
  hidden_size: 64
  attention_size: 32
  tie_embeddings: true
  max_source_length: 560
loss:
  closed_book_weight: 1/4
  coverage_weight: 0.25
  selection_weight: 12
train:
  phases: [xe]
  batch_size: 32
  decoder_stride: 4
  dropout: 0.15
  validation_pairs: 640
  validation_articles: 200
  log_every: 50
  checkpoint_every: 175
  keep_checkpoints: 6
xe:
  optimizer: adam
  learning_rate: 0.003
  decay: linear
  steps: 3500
  validate_every: 875
decode:
  no_splices: true
  lead: true
  check_language: true
  long_article_length: 2000
  min_length: 30
  max_length: 100
  no_repeat_ngram: 3
  ban_unknown: true
  short_article_share: 0.25
  short_article_max_share: 0.5
  skip_dateline: true
  whole_sentences: true
  pair_marks: true
