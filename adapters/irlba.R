# irlba, which centres without a copy. It is called as prcomp_irlba calls it, but is spared that
# function's loop over the columns. `solver_tol` is its `tol`, and `extra` is its `work` less k.
source("exchange.R")

serve(packages = "irlba", function(X, k, solver_tol = 1e-5, extra = 7) {
  if (k >= min(dim(X))) skip(paste("it needs k under", min(dim(X))))
  found <- irlba::irlba(X, k, center = Matrix::colMeans(X), tol = solver_tol, work = k + extra)
  list(rotation = found$v, sdev = found$d / sqrt(nrow(X) - 1), products = found$mprod)
})
