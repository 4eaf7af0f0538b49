# A printed call to R. The other settings only label its row.
source("../../../adapters/exchange.R")

serve(function(X, k, code, ...) {
  if (grepl("irlba", code)) library(irlba)
  eval(parse(text = code))
  pca
})
