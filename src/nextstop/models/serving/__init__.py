"""From a model's scores to the list that a user sees: privacy, filters and reasons."""
