"""PyTorch training loops, a Triton kernel and NCCL. Each prints results that must not depend on kprof."""

import ctypes

import scenario
import torch
import torch.utils.deterministic
import triton
import triton.language as tl


class Training:
    def __init__(self, prepare=lambda loss: loss):
        torch.manual_seed(0)
        layers = (
            torch.nn.Linear(64, 128),
            torch.nn.GELU(),
            torch.nn.LayerNorm(128),
            torch.nn.Linear(128, 16),
        )
        model = torch.nn.Sequential(*layers).cuda()
        self.parameters = list(model.parameters())
        self.inputs, self.targets = torch.randn(32, 64).cuda(), torch.randn(32, 16).cuda()
        self.loss = prepare(lambda inputs, targets: torch.nn.functional.mse_loss(model(inputs), targets))

    def step(self):
        loss = self.loss(self.inputs, self.targets)
        gradients = torch.autograd.grad(loss, self.parameters)
        with torch.no_grad():
            torch._foreach_add_(self.parameters, gradients, alpha=-0.05)
        return loss.detach()

    def loop(self, step):
        """Profiles the second of three steps, so that the third builds on what the replays left."""
        print("loss", step().item().hex())
        with scenario.profiled():
            print("loss", step().item().hex())
        print("loss", step().item().hex())
        for parameter in self.parameters:
            scenario.print_digest("parameter", parameter.detach().cpu().numpy())


def eager():
    training = Training()
    training.loop(training.step)


def expandable_segments():
    eager()
    assert any(segment["is_expandable"] for segment in torch.cuda.memory_snapshot())


def compiled():
    training = Training(torch.compile)
    training.loop(training.step)


def cuda_graph():
    training = Training()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        training.step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        loss = training.step()

    def replay():
        graph.replay()
        return loss

    training.loop(replay)


def data_loader():
    """cuDNN and AdamW, fed by forked workers and a thread that fills pinned memory all the while."""
    torch.manual_seed(0)
    layers = (torch.nn.Conv2d(3, 16, 3), torch.nn.BatchNorm2d(16), torch.nn.ReLU(), torch.nn.Flatten())
    model = torch.nn.Sequential(*layers, torch.nn.Linear(16 * 14 * 14, 4)).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    data = torch.utils.data.TensorDataset(torch.randn(32, 3, 16, 16), torch.randn(32, 4))
    for batch in torch.utils.data.DataLoader(data, batch_size=8, num_workers=1, pin_memory=True):
        inputs, targets = (part.cuda(non_blocking=True) for part in batch)
        loss = torch.nn.functional.mse_loss(model(inputs), targets)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        print("loss", loss.item().hex())


@triton.jit
def double_and_add(values, addend, block: tl.constexpr):
    mine = values + tl.program_id(0) * block + tl.arange(0, block)
    tl.store(mine, tl.load(mine) * 2 + addend)


def triton_kernel():
    start = torch.arange(4096, dtype=torch.int32)
    values = start.cuda()
    with scenario.profiled():
        for addend in (3, 5, 7):
            double_and_add[(16,)](values, addend, block=256)
    assert torch.equal(values.cpu(), ((start * 2 + 3) * 2 + 5) * 2 + 7)


def nccl():
    """A rank that sends to itself, which is how NCCL runs a kernel with only one GPU."""
    library = ctypes.CDLL("libnccl.so.2")

    def call(function, *arguments):
        status = getattr(library, function)(*arguments)
        assert status == 0, f"{function} failed with {status}"

    int32 = 2
    sent = torch.arange(1024, dtype=torch.int32).cuda()
    received = torch.zeros_like(sent)
    count = ctypes.c_size_t(sent.numel())
    communicator = ctypes.c_void_p()
    call("ncclCommInitAll", ctypes.byref(communicator), 1, None)
    with scenario.profiled():
        call("ncclGroupStart")
        call("ncclSend", ctypes.c_void_p(sent.data_ptr()), count, int32, 0, communicator, None)
        call("ncclRecv", ctypes.c_void_p(received.data_ptr()), count, int32, 0, communicator, None)
        call("ncclGroupEnd")
    assert torch.equal(received.cpu(), sent.cpu())
    call("ncclCommDestroy", communicator)


def own_profiler():
    """Two launches for kprof. Then, twice, one that torch.profiler alone must see and one more for kprof."""
    values = torch.zeros(1024).cuda()
    values += 1
    values += 1
    for _ in range(2):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            values += 1
            torch.cuda.synchronize()
        kernels = [
            event.name for event in profile.events() if "elementwise" in event.name or "kprof" in event.name
        ]
        assert len(kernels) == 1 and "elementwise" in kernels[0], f"torch.profiler saw {kernels}"
        values += 1
    assert values.cpu().tolist() == [6] * 1024


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    scenario.run(
        eager, expandable_segments, compiled, cuda_graph, data_loader, triton_kernel, nccl, own_profiler
    )
