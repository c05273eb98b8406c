# Table 6: fresh embeddings and a fresh pointer decoder on another run's encoder.
# Add --set train.encoder_from=RUN.
loss:
  closed_book_weight: 0
train:
  fixed_encoder: true
