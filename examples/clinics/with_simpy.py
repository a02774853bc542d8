"""The clinics in SimPy, where each patient is a process."""

import random
from collections.abc import Generator
from typing import Any

import simpy
from model import DOCTORS, MEAN_GAP, MEAN_VISIT, PATIENCE, REFERRED, TRAVEL, Statistics


def simulate(count: int, minutes: int) -> Statistics:
    env, dice = simpy.Environment(), random.Random(1)
    clinics = [simpy.Resource(env, DOCTORS) for _ in range(count)]
    seen, left, admitted, waited = 0, 0, 0, 0.0

    def patient(index: int) -> Generator[Any, Any, None]:
        nonlocal seen, left, admitted, waited
        arrival = env.now
        with clinics[index].request() as doctor:
            if doctor not in (yield doctor | env.timeout(PATIENCE)):
                left += 1
                return
            admitted, waited = admitted + 1, waited + env.now - arrival
            yield env.timeout(dice.expovariate(1 / MEAN_VISIT))
        seen += 1
        if dice.random() < REFERRED:
            yield env.timeout(TRAVEL)
            env.process(patient((index + 1) % count))

    def walk_ins(index: int) -> Generator[Any, Any, None]:
        while True:
            yield env.timeout(dice.expovariate(1 / MEAN_GAP))
            env.process(patient(index))

    for index in range(count):
        env.process(walk_ins(index))
    env.run(until=minutes)
    return Statistics(seen, left, waited / admitted)
