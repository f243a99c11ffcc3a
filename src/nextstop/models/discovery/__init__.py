"""The guide: which destinations are worth a first visit, which are alike, and an outing of them."""
