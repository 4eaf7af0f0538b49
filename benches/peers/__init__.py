"""The race: pcalab against the fastest other ways to an equally accurate answer."""
