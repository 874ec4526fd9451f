"""How a facility's H100 equivalents are shared among its chips."""

from collections.abc import Sequence


def dense_throughput(fp8: float | None, int8: float | None, bf16: float | None) -> float | None:
    """The larger of the 8-bit figures, else the 16-bit one."""
    return max(fp8 or 0, int8 or 0) or bf16 or None


def equivalent_shares(counts: Sequence[float], throughputs: Sequence[float | None]) -> list[float]:
    """Each lot's share: by count × throughput, or by count if a throughput is unknown. All are 0 if no count is more.

    Chips that the facility counts beyond those of known models are a lot too, with None as their throughput.
    """
    weights = list(counts)
    if all(throughput or not count for count, throughput in zip(counts, throughputs, strict=True)):
        weights = [count * (throughput or 0) for count, throughput in zip(counts, throughputs, strict=True)]
    total = sum(weights)
    return [weight / total if total else 0.0 for weight in weights]
