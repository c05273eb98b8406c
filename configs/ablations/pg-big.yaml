# Table 7, pg-big. The paper gives no sizes; these just exceed the two-decoder `paper` model.
model:
  embedding_size: 192
  hidden_size: 396
  attention_size: 792
loss:
  closed_book_weight: 0
