# R's own prcomp, which takes a full SVD. It is spared the scores.
source("exchange.R")

serve(function(X, k) {
  if (!is.matrix(X)) skip("it would make the sparse data dense")
  prcomp(X, rank. = k, retx = FALSE)
})
