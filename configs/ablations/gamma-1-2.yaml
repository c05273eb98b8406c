# Table 8: γ = 1/2.
loss:
  closed_book_weight: 1/2
