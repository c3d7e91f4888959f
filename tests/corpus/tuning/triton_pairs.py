"""Runs the Triton pairs of this half that the arguments name, or all. pairs.json names each fault."""

import sys
from pathlib import Path

import torch
import triton
import triton.language as tl

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from harness import DEVICE, MILLION, SMS, Pair, run_pairs  # noqa: E402


@triton.jit
def persistent_matmul_tiles(a, b, c, rows, columns, depth):
    """C = A B^T. Each program takes its share of the tiles of 128 x 256."""
    down = rows // 128
    for tile in range(tl.program_id(0), down * (columns // 256), tl.num_programs(0)):
        m = tile % down * 128 + tl.arange(0, 128)
        n = tile // down * 256 + tl.arange(0, 256)
        total = tl.zeros((128, 256), tl.float32)
        for first in range(0, depth, 64):
            k = first + tl.arange(0, 64)
            left = tl.load(a + m[:, None] * depth + k[None, :])
            right = tl.load(b + n[None, :] * depth + k[:, None])
            total = tl.dot(left, right, total)
        tl.store(c + m[:, None] * columns + n[None, :], total.to(tl.float16))


@triton.jit
def persistent_matmul_faulty(a, b, c, rows, columns, depth):
    persistent_matmul_tiles(a, b, c, rows, columns, depth)


@triton.jit
def persistent_matmul_fixed(a, b, c, rows, columns, depth):
    persistent_matmul_tiles(a, b, c, rows, columns, depth)


def persistent_matmul(buffers):
    rows, columns, depth = 2304, 11264, 2048
    out = buffers.out(rows, columns, dtype=torch.float16)
    arguments = (
        buffers.halves(rows, depth),
        buffers.halves(columns, depth, start=rows * depth),
        out,
        rows,
        columns,
        depth,
    )
    return Pair(
        out,
        2e-3,
        lambda: persistent_matmul_faulty[(144,)](*arguments, num_warps=8, num_stages=4),
        lambda: persistent_matmul_fixed[(SMS,)](*arguments, num_warps=8, num_stages=4),
    )


@triton.jit
def column_peaks_strip(matrix, peaks, rows, columns, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """The largest magnitude in each column."""
    own = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    peak = tl.zeros((ROWS, COLUMNS), tl.float32)
    for first in range(0, rows, ROWS):
        lines = first + tl.arange(0, ROWS)
        peak = tl.maximum(peak, tl.abs(tl.load(matrix + lines[:, None] * columns + own[None, :])))
    tl.store(peaks + own, tl.max(peak, 0))


@triton.jit
def column_peaks_faulty(matrix, peaks, rows, columns, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    column_peaks_strip(matrix, peaks, rows, columns, ROWS, COLUMNS)


@triton.jit
def column_peaks_fixed(matrix, peaks, rows, columns, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    column_peaks_strip(matrix, peaks, rows, columns, ROWS, COLUMNS)


def column_peaks(buffers):
    rows, columns = 2048, 16000
    out = buffers.out(columns)
    arguments = (buffers.floats(rows, columns), out, rows, columns)
    return Pair(
        out,
        0,
        lambda: column_peaks_faulty[(columns,)](*arguments, ROWS=2048, COLUMNS=1, num_warps=8),
        lambda: column_peaks_fixed[(columns // 32,)](*arguments, ROWS=128, COLUMNS=32, num_warps=8),
    )


@triton.jit
def wide_softmax_row(logits, shares, WIDTH: tl.constexpr):
    """The softmax of a row that one program holds whole."""
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    row = tl.load(logits + at)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(shares + at, powers * (1 / tl.sum(powers, 0)))


@triton.jit
def wide_softmax_faulty(logits, shares, WIDTH: tl.constexpr):
    wide_softmax_row(logits, shares, WIDTH)


@triton.jit
def wide_softmax_fixed(logits, shares, WIDTH: tl.constexpr):
    wide_softmax_row(logits, shares, WIDTH)


def wide_softmax(buffers):
    rows, width = 1024, 32768
    logits, out = buffers.floats(rows, width), buffers.out(rows, width)
    return Pair(
        out,
        1e-4,
        lambda: wide_softmax_faulty[(rows,)](logits, out, WIDTH=width, num_warps=4),
        lambda: wide_softmax_fixed[(rows,)](logits, out, WIDTH=width, num_warps=16),
    )


@triton.jit
def ragged_scores_span(queries, keys, scores, spans):
    """A query times its cached keys of 128 features. A span is a sequence, a first token and an end."""
    span = spans + 3 * tl.program_id(0)
    features = tl.arange(0, 128)
    query = tl.load(queries + tl.load(span) * 128 + features).to(tl.float32)
    end = tl.load(span + 2)
    for first in range(tl.load(span + 1), end, 64):
        tokens = first + tl.arange(0, 64)
        block = tl.load(keys + tokens[:, None] * 128 + features[None, :], tokens[:, None] < end, 0.0)
        tl.store(scores + tokens, tl.sum(block.to(tl.float32) * query[None, :], 1), tokens < end)


@triton.jit
def ragged_scores_faulty(queries, keys, scores, spans):
    ragged_scores_span(queries, keys, scores, spans)


@triton.jit
def ragged_scores_fixed(queries, keys, scores, spans):
    ragged_scores_span(queries, keys, scores, spans)


def ragged_scores(buffers):
    whole, split, tokens = [], [], 0
    for sequence in range(1536):
        end = tokens + (8192 if sequence % 192 == 100 else 256)
        whole.append((sequence, tokens, end))
        split += [(sequence, first, first + 128) for first in range(tokens, end, 128)]
        tokens = end
    whole, split = (torch.tensor(spans, dtype=torch.int32).to(DEVICE) for spans in (whole, split))
    out = buffers.out(tokens)
    arguments = (buffers.halves(len(whole), 128, start=tokens * 128), buffers.halves(tokens, 128), out)
    return Pair(
        out,
        1e-4,
        lambda: ragged_scores_faulty[(len(whole),)](*arguments, whole),
        lambda: ragged_scores_fixed[(len(split),)](*arguments, split),
    )


@triton.jit
def smoothed_loss_faulty(logits, losses, vocabulary, BLOCK: tl.constexpr):
    """The cross entropy of each row against the uniform distribution, as label smoothing needs it."""
    row = logits + tl.program_id(0) * vocabulary + tl.arange(0, BLOCK)
    peaks = tl.full((BLOCK,), -float("inf"), tl.float32)
    for first in range(0, vocabulary, BLOCK):
        peaks = tl.maximum(peaks, tl.load(row + first))
    peak = tl.max(peaks, 0)
    powers = tl.zeros((BLOCK,), tl.float32)
    for first in range(0, vocabulary, BLOCK):
        powers += tl.exp(tl.load(row + first) - peak)
    sums = tl.zeros((BLOCK,), tl.float32)
    for first in range(0, vocabulary, BLOCK):
        sums += tl.load(row + first)
    tl.store(losses + tl.program_id(0), peak + tl.log(tl.sum(powers, 0)) - tl.sum(sums, 0) / vocabulary)


@triton.jit
def smoothed_loss_fixed(logits, losses, vocabulary, BLOCK: tl.constexpr):
    row = logits + tl.program_id(0) * vocabulary + tl.arange(0, BLOCK)
    peaks = tl.full((BLOCK,), -float("inf"), tl.float32)
    powers = tl.zeros((BLOCK,), tl.float32)
    sums = tl.zeros((BLOCK,), tl.float32)
    for first in range(0, vocabulary, BLOCK):
        values = tl.load(row + first)
        higher = tl.maximum(peaks, values)
        powers = powers * tl.exp(peaks - higher) + tl.exp(values - higher)
        peaks = higher
        sums += values
    peak = tl.max(peaks, 0)
    power = tl.sum(powers * tl.exp(peaks - peak), 0)
    tl.store(losses + tl.program_id(0), peak + tl.log(power) - tl.sum(sums, 0) / vocabulary)


def smoothed_loss(buffers):
    rows, vocabulary = 1024, 32768
    logits, out = buffers.floats(rows, vocabulary), buffers.out(rows)
    return Pair(
        out,
        1e-5,
        lambda: smoothed_loss_faulty[(rows,)](logits, out, vocabulary, BLOCK=1024, num_warps=8),
        lambda: smoothed_loss_fixed[(rows,)](logits, out, vocabulary, BLOCK=1024, num_warps=8),
    )


@triton.jit
def dense_layer_tile(x, weights, out, columns, depth, PRECISION: tl.constexpr):
    """relu(x W) in single precision."""
    m = tl.program_id(0) * 128 + tl.arange(0, 128)
    n = tl.program_id(1) * 64 + tl.arange(0, 64)
    total = tl.zeros((128, 64), tl.float32)
    for first in range(0, depth, 32):
        k = first + tl.arange(0, 32)
        left = tl.load(x + m[:, None] * depth + k[None, :])
        right = tl.load(weights + k[:, None] * columns + n[None, :])
        total = tl.dot(left, right, total, input_precision=PRECISION)
    tl.store(out + m[:, None] * columns + n[None, :], tl.maximum(total, 0.0))


@triton.jit
def dense_layer_faulty(x, weights, out, columns, depth, PRECISION: tl.constexpr):
    dense_layer_tile(x, weights, out, columns, depth, PRECISION)


@triton.jit
def dense_layer_fixed(x, weights, out, columns, depth, PRECISION: tl.constexpr):
    dense_layer_tile(x, weights, out, columns, depth, PRECISION)


def dense_layer(buffers):
    rows, columns, depth = 4096, 2048, 1024
    out = buffers.out(rows, columns)
    arguments = (
        buffers.floats(rows, depth),
        buffers.floats(depth, columns, start=rows * depth),
        out,
        columns,
        depth,
    )
    grid = (rows // 128, columns // 64)
    return Pair(
        out,
        2e-2,
        lambda: dense_layer_faulty[grid](*arguments, PRECISION="ieee", num_warps=8),
        lambda: dense_layer_fixed[grid](*arguments, PRECISION="tf32", num_warps=8),
    )


@triton.jit
def merge_checkpoints_faulty(checkpoints, shares, merged, size, MODELS: tl.constexpr, BLOCK: tl.constexpr):
    """The weighted sum, in single precision, of several models' half-precision parameters."""
    for model in tl.static_range(MODELS):
        share = tl.load(shares + model)
        for tile in range(tl.program_id(0), size // BLOCK, tl.num_programs(0)):
            at = tile * BLOCK + tl.arange(0, BLOCK)
            total = share * tl.load(checkpoints + model * size + at).to(tl.float32)
            if model > 0:
                total += tl.load(merged + at)
            tl.store(merged + at, total)
        tl.debug_barrier()  # another thread may load what this one stored


@triton.jit
def merge_checkpoints_fixed(checkpoints, shares, merged, size, MODELS: tl.constexpr, BLOCK: tl.constexpr):
    for tile in range(tl.program_id(0), size // BLOCK, tl.num_programs(0)):
        at = tile * BLOCK + tl.arange(0, BLOCK)
        total = tl.zeros((BLOCK,), tl.float32)
        for model in tl.static_range(MODELS):
            total += tl.load(shares + model) * tl.load(checkpoints + model * size + at).to(tl.float32)
        tl.store(merged + at, total)


def merge_checkpoints(buffers):
    models, size = 4, 16 * MILLION
    out = buffers.out(size)
    arguments = (buffers.halves(models, size), buffers.floats(models), out, size)
    return Pair(
        out,
        1e-5,
        lambda: merge_checkpoints_faulty[(4 * SMS,)](*arguments, MODELS=models, BLOCK=4096, num_warps=8),
        lambda: merge_checkpoints_fixed[(4 * SMS,)](*arguments, MODELS=models, BLOCK=4096, num_warps=8),
    )


@triton.jit
def least_squares_faulty(
    samples, targets, weights, residuals, partials, count, ROWS: tl.constexpr, WIDTH: tl.constexpr
):
    """Each program's part of X^T (X w - y), the gradient of a linear model's squared error."""
    features = tl.arange(0, WIDTH)
    weight = tl.load(weights + features)
    for tile in range(tl.program_id(0), count // ROWS, tl.num_programs(0)):
        rows = tile * ROWS + tl.arange(0, ROWS)
        block = tl.load(samples + rows[:, None] * WIDTH + features[None, :])
        tl.store(residuals + rows, tl.sum(block * weight[None, :], 1) - tl.load(targets + rows))
    tl.debug_barrier()  # another thread may load what this one stored
    gradient = tl.zeros((WIDTH,), tl.float32)
    for tile in range(tl.program_id(0), count // ROWS, tl.num_programs(0)):
        rows = tile * ROWS + tl.arange(0, ROWS)
        block = tl.load(samples + rows[:, None] * WIDTH + features[None, :])
        residual = tl.load(residuals + rows)
        gradient += tl.sum(block * residual[:, None], 0)
    tl.store(partials + tl.program_id(0) * WIDTH + features, gradient)


@triton.jit
def least_squares_fixed(samples, targets, weights, partials, count, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    features = tl.arange(0, WIDTH)
    weight = tl.load(weights + features)
    gradient = tl.zeros((WIDTH,), tl.float32)
    for tile in range(tl.program_id(0), count // ROWS, tl.num_programs(0)):
        rows = tile * ROWS + tl.arange(0, ROWS)
        target = tl.load(targets + rows)
        block = tl.load(samples + rows[:, None] * WIDTH + features[None, :])
        residual = tl.sum(block * weight[None, :], 1) - target
        gradient += tl.sum(block * residual[:, None], 0)
    tl.store(partials + tl.program_id(0) * WIDTH + features, gradient)


def least_squares(buffers):
    count, width, programs = 64000, 512, 6 * SMS
    written = buffers.out(programs * width + count)
    out, residuals = written[: programs * width], written[programs * width :]
    inputs = (
        buffers.floats(count, width),
        buffers.floats(count, start=count * width),
        buffers.floats(width, start=count * width + count),
    )
    return Pair(
        out,
        1e-4,
        lambda: least_squares_faulty[(programs,)](*inputs, residuals, out, count, ROWS=8, WIDTH=width),
        lambda: least_squares_fixed[(programs,)](*inputs, out, count, ROWS=8, WIDTH=width),
    )


if __name__ == "__main__":
    sys.exit(
        run_pairs(
            [
                persistent_matmul,
                column_peaks,
                wide_softmax,
                ragged_scores,
                smoothed_loss,
                dense_layer,
                merge_checkpoints,
                least_squares,
            ]
        )
    )
