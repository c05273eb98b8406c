# Table 7, pg-2layer.
model:
  layers: 2
loss:
  closed_book_weight: 0
