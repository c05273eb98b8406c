# Table 6, stop ②: the closed-book decoder reaches the embeddings only through the encoder.
loss:
  cut_embedding_gradient: true
