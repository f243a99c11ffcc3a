"""Places: what sources and the operator say of them, and which are one."""
