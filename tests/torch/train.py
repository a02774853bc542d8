#!/usr/bin/env python3
"""usage: train.py NEIGHBOUR_LIBRARY

Trains a model with PyTorch while a system in the same process is under full load.
"""

import ctypes
import os
import sys

try:
    import torch
except ImportError:
    print("PyTorch is not installed")
    sys.exit(77)
if not torch.cuda.is_available():
    print("PyTorch has no GPU")
    sys.exit(1 if "RINGLET_REQUIRE_GPU" in os.environ else 77)

actors = ctypes.CDLL(sys.argv[1])
actors.rounds_done.restype = ctypes.c_uint64
actors.end_load.restype = ctypes.c_bool
actors.start_load()

torch.manual_seed(1)
inputs = torch.randn(4096, 256, device="cuda")
wanted = inputs[:, :8].sin()
model = torch.nn.Sequential(
    torch.nn.Linear(256, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 8)
).cuda()
optimiser = torch.optim.Adam(model.parameters(), lr=3e-3)

losses = []
first_round = actors.rounds_done()
while len(losses) < 100 or actors.rounds_done() < first_round + 10:
    optimiser.zero_grad()
    loss = torch.nn.functional.mse_loss(model(inputs), wanted)
    loss.backward()
    optimiser.step()
    losses.append(loss.item())
    torch.cuda.synchronize()
    if len(losses) % 25 == 0:
        torch.cuda.empty_cache()

print(
    f"{len(losses)} steps took the loss from {losses[0]:.3f} to {losses[-1]:.3f}, "
    f"in {actors.rounds_done()} rounds"
)
if not actors.end_load():
    sys.exit("messages were lost, torn or reordered")
if not losses[-1] < losses[0] / 4:
    sys.exit("the model did not learn")
