# The exchange with pcalab, for any solver in R. It needs jsonlite, and Matrix for sparse data.

read_npy <- function(path, rows, columns, dtype) {
  file <- file(path, "rb")
  on.exit(close(file))
  # Six magic bytes and two of the version come before the length of the header.
  readBin(file, "raw", 8)
  readBin(file, "raw", readBin(file, "integer", size = 2, signed = FALSE, endian = "little"))
  size <- if (dtype == "f32") 4 else 8
  cells <- readBin(file, "double", as.double(rows) * columns, size = size, endian = "little")
  matrix(cells, rows, columns, byrow = TRUE)
}

read_data <- function(folder, request) {
  sparse <- file.path(folder, "data.mtx")
  if (file.exists(sparse)) {
    return(methods::as(Matrix::readMM(sparse), "CsparseMatrix"))
  }
  read_npy(file.path(folder, "data.npy"), request$rows, request$columns, request$dtype)
}

# write.table would keep only 15 digits.
write_csv <- function(rows, path) {
  cells <- matrix(sprintf("%.17g", rows), nrow(rows))
  writeLines(apply(cells, 1, paste, collapse = ","), path)
}

# A solver calls this for data that it does not take.
skip <- function(reason) {
  stop(errorCondition(reason, class = "skipped"))
}

# Runs solve(X, k, ...) with the settings as further arguments. It returns `rotation` and `sdev`, as
# prcomp does, and perhaps `products`. The setting `calls` times that many calls and reports their
# median, which is quicker than starting R again for each.
serve <- function(solve, packages = character()) {
  folder <- commandArgs(trailingOnly = TRUE)[1]
  request <- jsonlite::read_json(file.path(folder, "request.json"))
  settings <- request$settings
  calls <- if (is.null(settings$calls)) 1 else settings$calls
  settings$calls <- NULL
  for (package in packages) loadNamespace(package)
  X <- read_data(folder, request)

  run <- function() {
    seconds <- numeric(calls)
    for (call in seq_len(calls)) {
      set.seed(request$seed %% .Machine$integer.max)
      start <- Sys.time()
      pca <- do.call(solve, c(list(quote(X), request$k), settings))
      seconds[call] <- as.double(Sys.time() - start, units = "secs")
    }
    write_csv(t(pca$rotation), file.path(folder, "components.csv"))
    write_csv(cbind(pca$sdev[seq_len(request$k)]^2), file.path(folder, "variances.csv"))
    result <- list(seconds = median(seconds))
    result$products <- pca$products
    result
  }
  result <- tryCatch(run(), skipped = function(why) list(skipped = conditionMessage(why)))
  versions <- lapply(packages, function(package) format(packageVersion(package)))
  result$versions <- c(list(R = format(getRversion())), setNames(versions, packages))
  result$versions$`R's BLAS` <- basename(dirname(extSoftVersion()[["BLAS"]]))
  jsonlite::write_json(result, file.path(folder, "result.json"), auto_unbox = TRUE, digits = NA)
}
