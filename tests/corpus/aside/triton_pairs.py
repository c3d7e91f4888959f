"""Runs the Triton pairs of this half that the arguments name, or all. pairs.json names each fault."""

import sys
from pathlib import Path

import torch
import triton
import triton.language as tl

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from harness import DEVICE, MILLION, SMS, Pair, run_pairs  # noqa: E402


@triton.jit
def decode_projection_tile(x, weights, out, columns, depth, SPLITS: tl.constexpr):
    """64 tokens times the transposed weights. A program does 64 columns over one part of the depth."""
    rows = tl.arange(0, 64)
    own = tl.program_id(0) * 64 + tl.arange(0, 64)
    steps = depth // 128 // SPLITS
    k = tl.program_id(1) * steps * 128 + tl.arange(0, 128)
    left = x + rows[:, None] * depth + k[None, :]
    right = weights + own[None, :] * depth + k[:, None]
    total = tl.zeros((64, 64), tl.float32)
    for _ in range(steps):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += 128
        right += 128
    tl.atomic_add(out + rows[:, None] * columns + own[None, :], total, sem="relaxed")


@triton.jit
def decode_projection_faulty(x, weights, out, columns, depth, SPLITS: tl.constexpr):
    decode_projection_tile(x, weights, out, columns, depth, SPLITS)


@triton.jit
def decode_projection_fixed(x, weights, out, columns, depth, SPLITS: tl.constexpr):
    decode_projection_tile(x, weights, out, columns, depth, SPLITS)


def decode_projection(buffers):
    columns, depth = 1024, 49152
    out = buffers.out(64, columns)
    arguments = (
        buffers.halves(64, depth, start=columns * depth),
        buffers.halves(columns, depth),
        out,
        columns,
        depth,
    )
    return Pair(
        out,
        2e-3,
        lambda: decode_projection_faulty[(columns // 64, 1)](*arguments, SPLITS=1, num_stages=3),
        lambda: decode_projection_fixed[(columns // 64, 16)](*arguments, SPLITS=16, num_stages=3),
    )


@triton.jit
def bias_gradient_rows(gradients, totals, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    """The sum over all tokens of each feature's gradient."""
    features = tl.arange(0, WIDTH)
    first = gradients + tl.program_id(0) * ROWS * WIDTH + features
    total = tl.zeros((WIDTH,), tl.float32)
    for row in tl.range(ROWS, loop_unroll_factor=2):
        total += tl.load(first + row * WIDTH)
    tl.atomic_add(totals + features, total, sem="relaxed")


@triton.jit
def bias_gradient_faulty(gradients, totals, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    bias_gradient_rows(gradients, totals, ROWS, WIDTH)


@triton.jit
def bias_gradient_fixed(gradients, totals, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    bias_gradient_rows(gradients, totals, ROWS, WIDTH)


def bias_gradient(buffers):
    tokens, width = 65536, 512
    gradients, out = buffers.floats(tokens, width), buffers.out(width)
    return Pair(
        out,
        1e-3,
        lambda: bias_gradient_faulty[(tokens // 2,)](gradients, out, ROWS=2, WIDTH=width),
        lambda: bias_gradient_fixed[(tokens // 64,)](gradients, out, ROWS=64, WIDTH=width),
    )


@triton.jit
def minhash_faulty(shingles, factors, signatures, length, prime, HASHES: tl.constexpr):
    """The least value of each hash function over a document's shingles."""
    hashes = tl.arange(0, HASHES)
    factor = tl.load(factors + hashes).to(tl.uint32).to(tl.uint64)
    least = tl.full((HASHES,), 0x7FFFFFFF, tl.uint32)
    for at in range(length):
        shingle = tl.load(shingles + tl.program_id(0) * length + at).to(tl.uint32).to(tl.uint64)
        least = tl.minimum(least, (factor * shingle % prime.to(tl.uint64)).to(tl.uint32))
    tl.store(signatures + tl.program_id(0) * HASHES + hashes, least.to(tl.int32))


@triton.jit
def minhash_fixed(shingles, factors, signatures, length, HASHES: tl.constexpr):
    hashes = tl.arange(0, HASHES)
    factor = tl.load(factors + hashes).to(tl.uint32).to(tl.uint64)
    least = tl.full((HASHES,), 0x7FFFFFFF, tl.uint32)
    for at in range(length):
        shingle = tl.load(shingles + tl.program_id(0) * length + at).to(tl.uint32).to(tl.uint64)
        product = factor * shingle
        folded = (product.to(tl.uint32) & 0x7FFFFFFF) + (product >> 31).to(tl.uint32)
        least = tl.minimum(least, tl.minimum(folded, folded - 0x7FFFFFFF))
    tl.store(signatures + tl.program_id(0) * HASHES + hashes, least.to(tl.int32))


def minhash(buffers):
    documents, length, hashes, prime = 4096, 128, 512, 2**31 - 1
    numbers = torch.randint(
        1, prime, (hashes + documents * length,), generator=torch.Generator().manual_seed(2)
    )
    numbers = numbers.to(DEVICE, torch.int32)
    out = buffers.out(documents, hashes, dtype=torch.int32)
    arguments = (numbers[hashes:], numbers[:hashes], out, length)
    return Pair(
        out,
        0,
        lambda: minhash_faulty[(documents,)](*arguments, prime, HASHES=hashes),
        lambda: minhash_fixed[(documents,)](*arguments, HASHES=hashes),
    )


@triton.jit
def gradient_norm_share(gradients, total, count, BLOCK: tl.constexpr):
    """The sum of squares of a tensor, by as many programs as the GPU holds."""
    squares = tl.zeros((BLOCK,), tl.float32)
    for first in range(tl.program_id(0) * BLOCK, count, tl.num_programs(0) * BLOCK):
        at = first + tl.arange(0, BLOCK)
        values = tl.load(gradients + at, at < count, 0.0).to(tl.float32)
        squares += values * values
    tl.atomic_add(total, tl.sum(squares, 0), sem="relaxed")


@triton.jit
def gradient_norm_faulty(gradients, total, count, BLOCK: tl.constexpr):
    gradient_norm_share(gradients, total, count, BLOCK)


@triton.jit
def gradient_norm_fixed(gradients, total, count, BLOCK: tl.constexpr):
    gradient_norm_share(gradients, total, count, BLOCK)


def gradient_norm(buffers):
    count = 64 * MILLION
    gradients, out = buffers.halves(count), buffers.out(1)
    return Pair(
        out,
        1e-3,
        lambda: gradient_norm_faulty[(8 * SMS,)](gradients, out, count, BLOCK=256, num_warps=8),
        lambda: gradient_norm_fixed[(8 * SMS,)](gradients, out, count, BLOCK=2048, num_warps=8),
    )


@triton.jit
def flash_attention_tile(queries, keys, values, out, tokens, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    """Attention without a mask for heads of 128 features, with a running softmax."""
    features = tl.arange(0, 128)
    head = tl.program_id(1) * tokens
    own = (head + tl.program_id(0) * QUERIES + tl.arange(0, QUERIES))[:, None] * 128 + features[None, :]
    query = tl.load(queries + own)
    peak = tl.full((QUERIES,), -float("inf"), tl.float32)
    weight = tl.zeros((QUERIES,), tl.float32)
    total = tl.zeros((QUERIES, 128), tl.float32)
    for first in range(0, tokens, KEYS):
        other = (head + first + tl.arange(0, KEYS))[:, None] * 128 + features[None, :]
        scores = tl.dot(query, tl.trans(tl.load(keys + other))) * 0.1275  # log2(e) / sqrt(128)
        higher = tl.maximum(peak, tl.max(scores, 1))
        powers = tl.exp2(scores - higher[:, None])
        decay = tl.exp2(peak - higher)
        weight = weight * decay + tl.sum(powers, 1)
        total = tl.dot(powers.to(tl.float16), tl.load(values + other), total * decay[:, None])
        peak = higher
    tl.store(out + own, (total / weight[:, None]).to(tl.float16))


@triton.jit
def flash_attention_faulty(queries, keys, values, out, tokens, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    flash_attention_tile(queries, keys, values, out, tokens, QUERIES, KEYS)


@triton.jit
def flash_attention_fixed(queries, keys, values, out, tokens, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    flash_attention_tile(queries, keys, values, out, tokens, QUERIES, KEYS)


def flash_attention(buffers):
    heads, tokens = 32, 2048
    out = buffers.out(heads, tokens, 128, dtype=torch.float16)
    inputs = [buffers.halves(*out.shape, start=at * out.numel()) for at in range(3)]
    return Pair(
        out,
        1e-2,
        lambda: flash_attention_faulty[(tokens // 16, heads)](
            *inputs, out, tokens, QUERIES=16, KEYS=32, num_stages=3
        ),
        lambda: flash_attention_fixed[(tokens // 64, heads)](
            *inputs, out, tokens, QUERIES=64, KEYS=64, num_stages=3
        ),
    )


@triton.jit
def up_projection_tile(x, weights, out, columns, depth):
    """x W^T in half precision, in tiles of 128 x 256."""
    m = tl.program_id(0) * 128 + tl.arange(0, 128)
    n = tl.program_id(1) * 256 + tl.arange(0, 256)
    k = tl.arange(0, 64)
    left = x + m[:, None] * depth + k[None, :]
    right = weights + n[None, :] * depth + k[:, None]
    total = tl.zeros((128, 256), tl.float32)
    for _ in range(depth // 64):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += 64
        right += 64
    tl.store(out + m[:, None] * columns + n[None, :], total.to(tl.float16))


@triton.jit
def up_projection_faulty(x, weights, out, columns, depth):
    up_projection_tile(x, weights, out, columns, depth)


@triton.jit
def up_projection_fixed(x, weights, out, columns, depth):
    up_projection_tile(x, weights, out, columns, depth)


def up_projection(buffers):
    rows, columns, depth = 2048, 8448, 4096
    out = buffers.out(rows, columns, dtype=torch.float16)
    arguments = (
        buffers.halves(rows, depth),
        buffers.halves(columns, depth, start=rows * depth),
        out,
        columns,
        depth,
    )
    grid = (rows // 128, columns // 256)
    return Pair(
        out,
        2e-3,
        lambda: up_projection_faulty[grid](*arguments, num_warps=8, num_stages=1),
        lambda: up_projection_fixed[grid](*arguments, num_warps=8, num_stages=4),
    )


@triton.jit
def cauchy_fit_faulty(locations, samples, losses, count, sharpness, BLOCK: tl.constexpr):
    """The negative log-likelihood of Cauchy samples at each candidate location, up to a constant."""
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    location = tl.load(locations + own) * sharpness
    loss = tl.zeros((BLOCK,), tl.float32)
    for first in range(0, count, 8):
        for at in tl.static_range(8):
            residual = tl.load(samples + first + at) * sharpness - location
            loss += tl.log(1 + residual * residual)
    tl.store(losses + own, loss)


@triton.jit
def cauchy_fit_fixed(locations, samples, losses, count, sharpness, BLOCK: tl.constexpr):
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    location = tl.load(locations + own) * sharpness
    loss = tl.zeros((BLOCK,), tl.float32)
    for first in range(0, count, 8):
        product = tl.full((BLOCK,), 1, tl.float32)
        for at in tl.static_range(8):
            residual = tl.load(samples + first + at) * sharpness - location
            product *= 1 + residual * residual
        loss += tl.log(product)
    tl.store(losses + own, loss)


def cauchy_fit(buffers):
    candidates, count = MILLION, 384
    out = buffers.out(candidates)
    arguments = (buffers.floats(candidates), buffers.floats(count, start=candidates), out, count, 4.0)
    return Pair(
        out,
        1e-4,
        lambda: cauchy_fit_faulty[(candidates // 1024,)](*arguments, BLOCK=1024),
        lambda: cauchy_fit_fixed[(candidates // 1024,)](*arguments, BLOCK=1024),
    )


@triton.jit
def quantisation_error_faulty(weights, scales, errors, count, formats, BLOCK: tl.constexpr):
    """The squared error of rounding a tensor to each integer format that it might be stored in."""
    shift = 12582912.0  # adding 1.5 * 2^23 rounds a float to an integer
    for candidate in range(formats):
        scale = tl.load(scales + candidate)
        squares = tl.zeros((BLOCK,), tl.float32)
        for tile in range(tl.program_id(0), count // BLOCK, tl.num_programs(0)):
            values = tl.load(weights + tile * BLOCK + tl.arange(0, BLOCK))
            error = values * scale - (values * scale + shift - shift)
            squares += error * error
        tl.atomic_add(errors + candidate, tl.sum(squares, 0) / (scale * scale), sem="relaxed")


@triton.jit
def quantisation_error_fixed(weights, scales, errors, count, BLOCK: tl.constexpr):
    shift = 12582912.0
    coarse = tl.load(scales)
    medium = tl.load(scales + 1)
    fine = tl.load(scales + 2)
    coarse_squares = tl.zeros((BLOCK,), tl.float32)
    medium_squares = tl.zeros((BLOCK,), tl.float32)
    fine_squares = tl.zeros((BLOCK,), tl.float32)
    for tile in range(tl.program_id(0), count // BLOCK, tl.num_programs(0)):
        values = tl.load(weights + tile * BLOCK + tl.arange(0, BLOCK))
        error = values * coarse - (values * coarse + shift - shift)
        coarse_squares += error * error
        error = values * medium - (values * medium + shift - shift)
        medium_squares += error * error
        error = values * fine - (values * fine + shift - shift)
        fine_squares += error * error
    tl.atomic_add(errors, tl.sum(coarse_squares, 0) / (coarse * coarse), sem="relaxed")
    tl.atomic_add(errors + 1, tl.sum(medium_squares, 0) / (medium * medium), sem="relaxed")
    tl.atomic_add(errors + 2, tl.sum(fine_squares, 0) / (fine * fine), sem="relaxed")


def quantisation_error(buffers):
    count, peak, widths = 32 * MILLION, 0.5, (4, 6, 8)
    scales = torch.tensor([(2 ** (bits - 1) - 1) / peak for bits in widths], dtype=torch.float32).to(DEVICE)
    out = buffers.out(len(widths))
    arguments = (buffers.floats(count), scales, out, count)
    return Pair(
        out,
        1e-4,
        lambda: quantisation_error_faulty[(4 * SMS,)](*arguments, len(widths), BLOCK=2048, num_warps=8),
        lambda: quantisation_error_fixed[(4 * SMS,)](*arguments, BLOCK=2048, num_warps=8),
    )


if __name__ == "__main__":
    sys.exit(
        run_pairs(
            [
                decode_projection,
                bias_gradient,
                minhash,
                gradient_norm,
                flash_attention,
                up_projection,
                cauchy_fit,
                quantisation_error,
            ]
        )
    )
