# Table 8: γ = 10/11.
loss:
  closed_book_weight: 10/11
