# RSpectra's svds, which centres without a copy. `solver_tol` is its `tol`, and `ncv` is its own.
source("exchange.R")

serve(packages = "RSpectra", function(X, k, solver_tol = 1e-10, ncv = max(2 * k + 1, 20)) {
  # With every singular value wanted, it hands over to svd and forgets to centre.
  if (k >= min(dim(X))) skip(paste("it needs k under", min(dim(X))))
  options <- list(center = Matrix::colMeans(X), tol = solver_tol, ncv = min(ncv, dim(X)))
  found <- RSpectra::svds(X, k, nu = 0, opts = options)
  list(rotation = found$v, sdev = found$d / sqrt(nrow(X) - 1))
})
