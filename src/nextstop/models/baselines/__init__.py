"""The six models that JANICP is compared with. docs/baselines.md lists where each departs."""
