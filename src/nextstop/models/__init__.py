"""The models: one protocol (`base`), a registry, and a module or package for each."""
