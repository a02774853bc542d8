"""A ring of clinics with two doctors each. All times are in minutes."""

from typing import NamedTuple

DOCTORS = 2
MEAN_GAP = 6
"""Between two patients who walk in."""
MEAN_VISIT = 10
PATIENCE = 30
"""A patient who has waited this long leaves."""
REFERRED = 0.1
"""The part of the patients who go on to the next clinic."""
TRAVEL = 15


class Statistics(NamedTuple):
    seen: int
    left: int
    mean_wait: float
    """Of the patients who got to a doctor."""
