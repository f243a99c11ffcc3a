"""The pages of docs/reference that are made from the code, by `make reference`."""
