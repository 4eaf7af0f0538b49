"""Solvers that run the code in their setting `code`, as `advise --for` printed it."""
