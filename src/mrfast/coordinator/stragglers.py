"""Tells an attempt that a backup would overtake from one that merely has much to do."""

from dataclasses import dataclass

from mrfast.model.tasks import Progressed

# Seconds that no pause of a healthy process reaches.
GRACE = 1.0
# With no finished task to compare, a pause must be this long.
GRACE_ALONE = 5.0


@dataclass(slots=True)
class Vitals:
    began: float
    fraction: float = 0.0
    is_busy: bool = True  # it uses the CPU as much as a backup could
    last_progress: float | None = None

    def note(self, news: Progressed, now: float) -> None:
        self.fraction = max(self.fraction, news.fraction)
        if news.is_busy is not None:
            self.is_busy = news.is_busy
        if news.has_moved:
            self.last_progress = now

    def silence(self, now: float) -> float:
        return now - (self.began if self.last_progress is None else self.last_progress)


@dataclass(slots=True)
class Pace:
    """How long a stage's finished tasks took."""

    count: int = 0
    weight: int = 0
    seconds: float = 0.0

    def add(self, weight: int, seconds: float) -> None:
        self.count += 1
        self.weight += weight
        self.seconds += seconds

    def expected(self, weight: int) -> float:
        return self.seconds * max(weight / max(self.weight, 1), 1 / self.count)

    def is_stalled(self, weight: int, vitals: Vitals, now: float) -> bool:
        silence = vitals.silence(now)
        if not self.count:
            return not vitals.is_busy and silence > max(GRACE_ALONE, vitals.began / 4)
        # One long call that computes is most likely a heavy record, and would be so again.
        return silence > (1.5 * self.expected(weight) + GRACE) * (3 if vitals.is_busy else 1)

    def is_slow(self, weight: int, vitals: Vitals, now: float) -> bool:
        if not self.count or vitals.is_busy:
            return False
        elapsed, expected = now - vitals.began, self.expected(weight)
        would_lose = elapsed * (1 - vitals.fraction) > expected * vitals.fraction
        return elapsed > 2 * expected + GRACE and would_lose
