# Table 8: γ = 2/3.
loss:
  closed_book_weight: 2/3
