# Table 8: γ = 0. The pointer-generator baseline of every table.
loss:
  closed_book_weight: 0
