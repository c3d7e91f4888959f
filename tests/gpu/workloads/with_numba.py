"""numba, which destroys its context as Python ends."""

import numpy

numpy.row_stack = numpy.vstack  # some releases of numba-cuda need it

from numba import cuda  # noqa: E402


@cuda.jit(lineinfo=True)
def increment(cells):
    cells[cuda.grid(1)] += 1


cells = cuda.to_device(numpy.zeros(4096, numpy.int32))
increment[256, 16](cells)
assert (cells.copy_to_host() == 1).all()
