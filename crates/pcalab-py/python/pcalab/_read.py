"""From a file to a table."""

from os import PathLike
from typing import Unpack

from numpy.typing import DTypeLike

from . import _core, _options
from ._estimator import Estimator
from ._table import ReadOptions, Table, reading


def read(
    path: str | PathLike[str],
    *,
    like: Estimator | None = None,
    dtype: DTypeLike | None = None,
    **options: Unpack[ReadOptions],
) -> Table:
    """Read a file or a folder, as the `pcalab` command does.

    It may be delimited text, .xlsx, Parquet or a folder of its parts, .npy, .npz, safetensors,
    Matrix Market, .h5ad, 10x's .h5 file or folder, or PLINK's .bed.

    A fit of the table gives the command's model: it has the file's names, categories, weights and
    treatment of missing values. The options are the command's, under the same names.

    Parameters
    ----------
    columns, exclude : str, int or list
        The columns to use, or to leave out: names, positions from 1, or ranges "FIRST:LAST". By
        default all are used that hold numbers and are not a row id.
    categorical : str, int or list
        Columns of categories, for factor analysis of mixed data.
    weights : str or int
        A column of weights for the rows.
    target : str or int
        A column to keep among the labels, even if it holds numbers.
    labels : str or list
        The rows or columns of the file that are labels, by name, even if they hold numbers.
    labels_from : path
        A table of more labels, with a row for each sample.
    transpose : bool
        Whether the file has one sample a column.
    na : str, number or list
        Codes that stand for a missing value, beyond the usual NA, NaN and empty.
    no_default_na : bool
        Whether NA, None and the like are ordinary words. An empty cell is still missing.
    missing : "drop", "mean", "ppca", "keep" or None
        Leave out the rows with missing values; fill them with their columns' means; have the fit
        fill them by probabilistic PCA; or keep them as NaN, for `RobustPCA` or `PPCA`. With None,
        a missing value is an error.
    part : str
        The sheet, array, tensor or layer, in a file that holds several.
    skip : int
        How many lines come before the table. By default that is worked out from the file.
    separator : str
        One character, "tab" or "space". By default it is worked out from the file.
    encoding : str
        Such as "windows-1252". By default it is UTF-8, or what a byte order mark says.
    header : bool
        Whether the first row holds names. By default that is worked out from the file.
    decimal : "point" or "comma"
        The decimal mark. By default that is worked out from the file.
    dtype : float32 or float64
        The precision of the table. By default that of an .npy file of floats, and else float64.
    like : a fitted estimator, or None
        Read new rows for it, as `pcalab transform` does: find its columns by name, code its
        categories, and treat missing values as in its own file. What was stated of that file's
        layout is used too, as far as it suits this one.
    """
    if not isinstance(path, str | PathLike):
        raise _options.refusal("path", type(path), "the path of a file")
    how = reading(options, dtype)
    threads = _options.threads(None)
    if like is None:
        return Table(_core.Table(path, how, threads))
    if not isinstance(like, Estimator):
        raise _options.refusal("like", like, "one of pcalab's estimators, fitted")
    return Table(like._fitted.read(path, how, threads))
