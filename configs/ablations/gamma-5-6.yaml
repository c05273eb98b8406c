# Table 8: γ = 5/6.
loss:
  closed_book_weight: 5/6
