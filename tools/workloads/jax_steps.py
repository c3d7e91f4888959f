"""Three steps of a three-layer perceptron in JAX, with its default memory pool and XLA's autotuner."""

import time

import jax
import jax.numpy as jnp

WIDTH, BATCH, LAYERS, RATE = 2048, 1024, 3, 0.1


def cost(layers: list[jax.Array], batch: jax.Array) -> jax.Array:
    for layer in layers:
        batch = jax.nn.gelu(batch @ layer)
    return -jax.nn.log_softmax(batch.astype(jnp.float32))[:, 0].mean()


def descend(layers: list[jax.Array], batch: jax.Array) -> tuple[list[jax.Array], jax.Array]:
    loss, slopes = jax.value_and_grad(cost)(layers, batch)
    return [layer - RATE * slope for layer, slope in zip(layers, slopes, strict=True)], loss


start = time.perf_counter()
seed = jax.random.key(0)
weights = [
    jax.random.normal(jax.random.fold_in(seed, number), (WIDTH, WIDTH), jnp.bfloat16) * 0.02
    for number in range(LAYERS)
]
inputs = jax.random.normal(seed, (BATCH, WIDTH), jnp.bfloat16)
step = jax.jit(descend)
for _ in range(3):
    weights, latest = step(weights, inputs)
    print("loss", float(latest))
print("step_seconds", time.perf_counter() - start)
