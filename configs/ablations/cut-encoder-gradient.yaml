# Table 6, stop ①: the closed-book decoder trains the embeddings, but not the encoder.
loss:
  cut_encoder_gradient: true
