model:
  vocabulary_size: 6000
  min_count: 3
  min_articles: 1
  embedding_size: 80
  hidden_size: 112
  attention_size: 64
  layers: 1
  tie_embeddings: true
  max_source_length: 224
  max_target_length: 100
  auxiliary_decoder: closed_book
loss:
  closed_book_weight: 0.0
  coverage_weight: 0.25
  selection_weight: 0.0
  rl_weight: 0.9984
  reward: rouge_mean
  cut_encoder_gradient: false
  cut_embedding_gradient: false
train:
  phases:
  - rl
  seed: 1
  batch_size: 32
  clip_norm: 2.0
  dropout: 0.0
  decoder_stride: 1
  word_vectors: null
  fixed_encoder: false
  encoder_from: null
  validation_pairs: 960
  validation_articles: 256
  log_every: 50
  checkpoint_every: 200
  keep_checkpoints: 6
  max_skipped_steps: 20
  tuned_kernels: true
xe:
  optimizer: adam
  learning_rate: 0.005
  decay: none
  steps: 1000
  minutes: null
  patience: null
  monitor: loss
  validate_every: 1000
coverage:
  optimizer: adam
  learning_rate: 0.005
  decay: linear
  steps: 7500
  minutes: null
  patience: null
  monitor: loss
  validate_every: 1000
rl:
  optimizer: adam
  learning_rate: 0.0003
  decay: linear
  steps: 1600
  minutes: null
  patience: null
  monitor: rouge
  validate_every: 1600
decode:
  beam_size: 4
  min_length: 50
  max_length: 86
  length_penalty: 1.0
  no_repeat_ngram: 4
  ban_unknown: true
  no_splices: true
  lead: true
  check_language: true
  long_article_length: null
  short_article_share: 0.25
  short_article_max_share: 0.5
  skip_dateline: true
  whole_sentences: true
  pair_marks: true
