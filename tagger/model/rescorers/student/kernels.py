"""The student's arithmetic, as plain loops that a compiler turns into vector instructions.

This one source is built for several instruction sets. It uses only integers, so all agree.

A word's *code* is five vectors of bytes: its own vector, what it adds to the convolution of the
word after it, of itself and of the word before it, and its gates.
"""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tagger.model.rescorers.student.records import (
    INSTRUCTIONS,
    LANES,
    MAX_UNITS,
    ZERO,
    Activation,
    Factor,
    Kernels,
    Layer,
    Weight,
)


def has_its_instructions() -> bool:
    """False if the compiler passed over the flags of this build, which is then slow."""
    return cython.cast(bytes, INSTRUCTIONS) == b"1"


def kernels() -> bytes:
    """A `Kernels` record."""
    record = cython.declare(Kernels)
    record.number_bytes, record.zero = cython.sizeof(Weight), ZERO
    record.embed, record.project, record.contextualize = embed, project, contextualize
    record.hidden, record.score = hidden, score
    return cython.cast(cython.p_char, cython.address(record))[: cython.sizeof(Kernels)]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def embed(
    rows: cython.pp_const_schar, count: cython.int, width: cython.int, vector: cython.p_void
) -> cython.void:
    """Add up the rows of a word's features. The sums are moved up by 128, to make them positive."""
    out = cython.cast(cython.pointer[Activation], vector)
    sums = cython.declare(cython.short[LANES])
    row = cython.declare(cython.schar[LANES])
    block: cython.Py_ssize_t
    feature: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for block in range(width // LANES):
        for lane in range(LANES):
            sums[lane] = 128
        for feature in range(count):
            # Without this copy, compilers swap the loops and lose the vector instructions.
            memcpy(row, rows[feature] + block * LANES, LANES)
            for lane in range(LANES):
                sums[lane] += row[lane]
        for lane in range(LANES):
            out[block * LANES + lane] = _byte(sums[lane])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def project(
    layer: cython.pointer[cython.const[Layer]],
    vector: cython.p_const_void,
    sigmoid: cython.p_const_uchar,
    code: cython.p_uchar,
) -> cython.void:
    """Write the code of a word's vector."""
    inputs = cython.cast(cython.pointer[cython.const[Activation]], vector)
    width: cython.Py_ssize_t = layer.width
    sums = cython.declare(cython.int[MAX_UNITS])
    at: cython.Py_ssize_t
    _multiply(layer, inputs, 4 * width, sums)
    for at in range(width):
        code[at] = inputs[at]
    for at in range(4 * width):
        code[width + at] = min(max(sums[at] + 128, 0), 255)
    for at in range(4 * width, 5 * width):
        code[at] = sigmoid[code[at]]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def contextualize(
    codes: cython.pp_const_uchar, count: cython.int, width: cython.int, out: cython.p_void
) -> cython.void:
    """Write four vectors a word: its own, its convolution, and the averages before and after it.

    `codes[0]` and `codes[count + 1]` stand for the edges of the sentence.
    """
    # With its 8 bits of fraction, a running average still fits 16.
    average = cython.declare(cython.ushort[LANES])
    mixed = cython.declare(Activation[LANES])
    block: cython.Py_ssize_t
    word: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for block in range(width // LANES):
        first: cython.Py_ssize_t = block * LANES
        vectors = cython.cast(cython.pointer[Activation], out) + first
        memset(average, 0, cython.sizeof(average))
        for word in range(1, count + 1):
            own: cython.p_const_uchar = codes[word] + first
            before: cython.p_const_uchar = codes[word - 1] + first + width
            after: cython.p_const_uchar = codes[word + 1] + first + 3 * width
            for lane in range(LANES):
                total: cython.short = before[lane] + own[2 * width + lane] + after[lane] - 384
                mixed[lane] = _byte(total)
            for lane in range(LANES):
                vectors[lane] = own[lane]
            memcpy(vectors + width, mixed, cython.sizeof(mixed))
            _advance(average, mixed, own + 4 * width, vectors + 2 * width)
            vectors += 4 * width
        memset(average, 0, cython.sizeof(average))
        for word in range(count, 0, -1):
            vectors -= 4 * width
            memcpy(mixed, vectors + width, cython.sizeof(mixed))
            _advance(average, mixed, codes[word] + first + 4 * width, vectors + 3 * width)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def hidden(
    layer: cython.pointer[cython.const[Layer]],
    inputs: cython.p_const_void,
    count: cython.int,
    out: cython.p_void,
) -> cython.void:
    """Write the rectified outputs of `count` units."""
    sums = cython.declare(cython.int[MAX_UNITS])
    unit: cython.Py_ssize_t
    _multiply(layer, inputs, count, sums)
    for unit in range(count):
        cython.cast(cython.pointer[Activation], out)[unit] = min(max(sums[unit], 0), 255)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def score(
    layer: cython.pointer[cython.const[Layer]],
    inputs: cython.p_const_void,
    units: cython.p_const_int,
    count: cython.int,
    scores: cython.p_int,
) -> cython.void:
    """Add the outputs of the chosen units to `scores`."""
    values = cython.cast(cython.pointer[cython.const[Factor]], inputs)
    width: cython.Py_ssize_t = layer.width // LANES * LANES
    choice: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for choice in range(count):
        weights = cython.cast(cython.pointer[cython.const[Weight]], layer.weights)
        weights += units[choice] * width
        total: cython.int = 0
        for at in range(width):
            total += _factor(values[at]) * weights[at]
        scores[choice] += _rescale(layer, units[choice], total)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _multiply(
    layer: cython.pointer[cython.const[Layer]],
    inputs: cython.p_const_void,
    count: cython.Py_ssize_t,
    sums: cython.p_int,
) -> cython.void:
    """The outputs of the first `count` units. Four at a time share each load of the inputs."""
    values = cython.cast(cython.pointer[cython.const[Factor]], inputs)
    width: cython.Py_ssize_t = layer.width // LANES * LANES
    weights = cython.cast(cython.pointer[cython.const[Weight]], layer.weights)
    unit: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for unit in range(0, count, 4):
        a: cython.int = 0
        b: cython.int = 0
        c: cython.int = 0
        d: cython.int = 0
        for at in range(width):
            factor: Factor = _factor(values[at])
            a += factor * weights[at]
            b += factor * weights[width + at]
            c += factor * weights[2 * width + at]
            d += factor * weights[3 * width + at]
        sums[unit], sums[unit + 1], sums[unit + 2], sums[unit + 3] = a, b, c, d
        weights += 4 * width
    for unit in range(count):
        sums[unit] = _rescale(layer, unit, sums[unit])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _factor(activation: Factor) -> Factor:
    """The activation less ZERO. Written as a subtraction, it loses GCC's dot products."""
    return activation ^ -ZERO


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rescale(
    layer: cython.pointer[cython.const[Layer]], unit: cython.Py_ssize_t, total: cython.int
) -> cython.int:
    return cython.cast(cython.longlong, total + layer.biases[unit]) * layer.scales[unit] >> 24


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance(
    average: cython.p_ushort,
    mixed: cython.pointer[Activation],
    gates: cython.p_const_uchar,
    out: cython.pointer[Activation],
) -> cython.void:
    """Write the average so far, then take in one more word. A gate is the 256ths that it keeps."""
    keeps = cython.declare(cython.uchar[LANES])
    lane: cython.Py_ssize_t
    memcpy(keeps, gates, LANES)
    for lane in range(LANES):
        out[lane] = cython.cast(cython.ushort, average[lane] + 128) >> 8
    for lane in range(LANES):
        keep: cython.ushort = keeps[lane] << 8
        kept: cython.ushort = cython.cast(cython.uint, average[lane]) * keep >> 16
        average[lane] = kept + mixed[lane] * (256 - keeps[lane])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _byte(value: cython.short) -> cython.short:
    """The bounds are shorts too, or the loops around this would work on wider numbers."""
    low: cython.short = 0
    high: cython.short = 255
    return min(max(value, low), high)
