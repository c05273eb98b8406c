# Table 7, pg + ptrdec: a second pointer decoder in place of the closed-book one.
model:
  auxiliary_decoder: pointer
loss:
  closed_book_weight: 1/2
