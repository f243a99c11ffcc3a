"""The six models that JANICP is compared with. See docs/results/papers.md."""
