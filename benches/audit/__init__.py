"""The audit: which libraries get the right answer, by default and at their best."""
