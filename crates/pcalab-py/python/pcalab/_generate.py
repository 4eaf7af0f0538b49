"""Generated problems, with the truth about them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_matrix

from . import _core, _options
from ._types import Array


@dataclass(frozen=True, eq=False, repr=False)
class Generated:
    """What `pcalab.generate` made. What the generator does not know is None.

    Attributes
    ----------
    data : array of n × d, or SciPy's CSR matrix for counts
    variances, singular_values : arrays of r
        Those of the signal, descending. The rest are zero.
    components : array of r × d
        The axes of those variances or, if there are none, an orthonormal basis of the signal's span.
    clean : array of n × d
        The signal plus the offset, if anything was added to the signal.
    positions : array of n
        Each row's place on a manifold.
    groups : array of n
        Each row's cluster, programme or population, from 0.
    corrupt_rows, corrupt_cells : indices
        `data[corrupt_rows]` and `data[corrupt_cells]` are what was corrupted. They may be empty.
    """

    data: Any
    variances: Array | None
    singular_values: Array | None
    components: Array | None
    clean: Array | None
    positions: Array | None
    groups: NDArray[np.intp] | None
    corrupt_rows: NDArray[np.intp]
    corrupt_cells: tuple[NDArray[np.intp], ...]

    def __repr__(self) -> str:
        rows, columns = self.data.shape
        return f"Generated data of {rows} × {columns}, {self.data.dtype}"


def generate(
    generator: str,
    shape: tuple[int, int] | str | None = None,
    *,
    seed: int = 0,
    dtype: DTypeLike = np.float64,
    **keys: Any,
) -> Generated:
    """Make the data that a sweep would for these keys and this seed.

    Parameters
    ----------
    generator : str
        "spectrum", "low-rank", "circles", "swiss-roll", "clusters", "counts" or "genotypes".
    shape : (n, d), or text such as "2000x50"
        `rows` and `columns` may stand in for it.
    seed : int
    dtype : float32 or float64
    **keys
        The generator's keys in a spec, with one value each, such as condition=1e6,
        singular_values=[3, 2, 1] or noise=0.1. The message for an unknown key lists the known ones.

    Examples
    --------
    >>> made = generate("spectrum", (100, 20), singular_values=[3, 2, 1])
    >>> np.linalg.svd(made.data, compute_uv=False)[:4].round(9)
    array([3., 2., 1., 0.])
    """
    if not (shape is None or isinstance(shape, str)):
        if np.shape(shape) != (2,) or not all(map(_options.is_whole, shape)):
            raise _options.refusal("shape", shape, "two whole numbers, such as (2000, 50)")
        shape = f"{shape[0]}x{shape[1]}"
    is_f32 = _options.is_f32(dtype)
    fields = _core.generate(
        {"generator": generator, "shape": shape, **keys},
        _options.whole("seed", seed, 0, 2**64 - 1),
        is_f32,
        _options.threads(None),
    )
    data, size = fields["data"], fields["shape"]
    if isinstance(data, tuple):
        data = csr_matrix(data, size, np.float32 if is_f32 else np.float64)
    variances = _if_known(fields["variances"])
    return Generated(
        data=data,
        variances=variances,
        singular_values=None if variances is None else np.sqrt((size[0] - 1) * variances),
        components=_if_known(fields["components"]),
        clean=fields["clean"],
        positions=_if_known(fields["positions"]),
        groups=_if_known(fields["groups"]),
        corrupt_rows=np.array(fields["corrupt_rows"], np.intp),
        corrupt_cells=np.unravel_index(np.array(fields["corrupt_cells"], np.intp), size, "F"),
    )


def _if_known(values: Any) -> NDArray[Any] | None:
    return np.asarray(values) if len(values) else None
