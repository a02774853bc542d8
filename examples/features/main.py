"""Keeps features for each card in an actor, and scores payments with a PyTorch model.

The actors write their features straight into the model's input tensor, so nothing is copied and
nothing leaves the GPU.
"""

import math
import time
from typing import Any, Literal

import torch

import ringlet as rl

CARDS, BATCH, BATCHES = 100_000, 65_536, 50
HOUR = 3600.0
Features = rl.Array[rl.f32, Literal[3]]


@rl.actor(key=int)
class Card:
    """What is known of one card's earlier payments."""

    count: int = 0
    mean: float = 0.0
    recent: float = 0.0
    """The sum of the amounts, each of which fades over an hour."""
    last_time: float = 0.0

    def pay(self, amount: rl.f32, time: float, row: rl.u32, batch: rl.Buffer[Features]) -> None:
        self.recent = self.recent * math.exp((self.last_time - time) / HOUR) + amount
        self.last_time = time
        self.count += 1
        self.mean += (amount - self.mean) / self.count
        batch[row] = [math.log(self.count), amount / self.mean, self.recent / self.mean]


def check_one_card(payments: list[tuple[float, float]], last_features: list[float]) -> None:
    """An actor is a plain class too, so Python itself can replay one card's payments."""
    card = Card()
    rows: Any = [[0.0] * 3]
    for amount, paid_at in payments:
        card.pay(amount, paid_at, 0, rows)
    torch.testing.assert_close(torch.tensor(last_features), torch.tensor(rows[0]))


def main() -> None:
    torch.manual_seed(1)
    with rl.System() as system, torch.no_grad():
        device = system.backend
        layers = torch.nn.Linear(3, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1)
        model = torch.nn.Sequential(*layers).to(device)
        inputs = torch.empty(BATCH, 3, device=device)
        cards, batch = system.keyed(Card), system.adopt(inputs, Features)

        numbers = torch.randint(CARDS, (BATCHES, BATCH), device=device) * 7919
        amounts = torch.rand(BATCHES, BATCH, device=device) * 100 + 1
        times = torch.arange(BATCHES * BATCH, device=device).reshape(BATCHES, BATCH) / 10
        rows = torch.arange(BATCH, device=device)

        flagged, start = 0, 0.0
        for step in range(BATCHES):
            # The first batch warms PyTorch up.
            start = start if step > 1 else time.perf_counter()
            system.ask(cards[numbers[step]].pay, amounts[step], times[step], rows, batch).result()
            # Reading the count waits for the model, so the actors may then overwrite its input.
            flagged += int((model(inputs) > 0.5).sum())
        rate = (BATCHES - 1) * BATCH / (time.perf_counter() - start)

        own = numbers == numbers[-1, -1]
        check_one_card(
            list(zip(amounts[own].tolist(), times[own].tolist(), strict=True)), inputs[-1].tolist()
        )
        print(f"{rate:,.0f} payments a second on {system.device_name}; {flagged:,} flagged")


if __name__ == "__main__":
    main()
