"""Steps of a real model, written as a user would. Prints the time of its imports and of the median step.

models.py transformer|resnet|llama|llama-graph [STEPS]

It starts the profiler after its first steps, which find the caches cold.
"""

import statistics
import sys
import time
from collections.abc import Callable

STARTED = time.monotonic()
import torch  # noqa: E402

Step = Callable[[], object]
WARM_UP = 2


def transformer() -> Step:
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda().bfloat16()
    tokens = torch.randn(8, 512, 1024, device="cuda", dtype=torch.bfloat16)
    return lambda: model(tokens).float().square().mean().backward()


def resnet() -> Step:
    import torchvision

    model = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    images = torch.utils.data.TensorDataset(torch.randn(64, 3, 224, 224), torch.randint(1000, (64,)))
    sampler = torch.utils.data.RandomSampler(images, num_samples=10**6)
    batches = iter(torch.utils.data.DataLoader(images, 64, sampler=sampler, num_workers=4, pin_memory=True))

    def step() -> None:
        inputs, labels = (tensor.cuda(non_blocking=True) for tensor in next(batches))
        with torch.autocast("cuda"):
            outputs = model(inputs.to(memory_format=torch.channels_last))
            loss = torch.nn.functional.cross_entropy(outputs, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return step


def llama() -> Step:
    """Decodes one token of a 1B model, at a fixed place in its cache."""
    from transformers import LlamaConfig, LlamaForCausalLM, StaticCache

    config = LlamaConfig(
        vocab_size=128256,
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=16,
        num_attention_heads=32,
        num_key_value_heads=8,
    )
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).bfloat16().eval()
    cache = StaticCache(config=config, max_cache_len=1024)
    token, place = torch.tensor([[1]]).cuda(), torch.tensor([100]).cuda()
    mask = torch.zeros(1, 1, 1, 1024, device="cuda", dtype=torch.bfloat16)

    def step() -> None:
        with torch.no_grad():
            model(token, mask, place[None], past_key_values=cache, cache_position=place).logits.argmax(-1)

    return step


def llama_graph() -> Step:
    step = llama()
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Step = graph.replay
    return replay


def main() -> None:
    if sys.argv[1] == "resnet":
        import torchvision  # noqa: F401
    if sys.argv[1].startswith("llama"):
        from transformers import LlamaForCausalLM  # noqa: F401
    print(f"import_seconds {time.monotonic() - STARTED:.3f}")
    torch.manual_seed(0)
    models = {"transformer": transformer, "resnet": resnet, "llama": llama, "llama-graph": llama_graph}
    step = models[sys.argv[1]]()
    seconds: list[float] = []
    for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 100):
        if len(seconds) == WARM_UP:
            torch.cuda.profiler.start()
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    print(f"step_seconds {statistics.median(seconds):.6f}")


main()
