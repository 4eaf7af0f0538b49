"""The check of the accuracy contract, on the paths that do not multiply dense floats."""
