"""One problem's race: heats that rank the peers, and a final in which the two sides take turns."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from common.lab import Table

from .contenders import Contender, ours, peers
from .stopwatch import SLOWEST_MEMORY
from .track import CORES, Start, Track

# The seconds after which any call is stopped.
TIME_LIMIT = 60.0
# A heat is stopped at this many times the best right answer so far, and a little more.
PATIENCE, SPARE_SECONDS = 1.5, 0.5
# Within these factors of the best peer, another is tried on other threads, and is a finalist.
HOPEFUL, CLOSE = 2.0, 1.4


class Effort(NamedTuple):
    """What is spent on a race whose best peer takes under so many `seconds`."""

    seconds: float
    # The settings that are tried on other numbers of threads, and the most peers in a final.
    places: int
    # The rounds on the stated problem, and on each variant.
    rounds: int
    variant_rounds: int


# A long race is less noisy, so less will do.
EFFORTS = [
    Effort(0.05, 3, 5, 3),
    Effort(0.5, 2, 3, 3),
    Effort(3.5, 1, 3, 2),
    Effort(float("inf"), 1, 2, 1),
]


def effort(best: float) -> Effort:
    return next(each for each in EFFORTS if best < each.seconds)


def race(track: Track, variants: Sequence[str], rounds: int | None) -> list[Table]:
    table, seconds = heats(track, variants[0])
    if not seconds:
        sys.exit(f"no peer has a right answer to {track.problem.name}: {table[0]}")
    rivals = dict.fromkeys(variants, sorted(seconds, key=seconds.__getitem__))
    while rivals:
        starts = [start for each in rivals for start in final(track, each, rivals, seconds, rounds)]
        rows = track.run(starts, TIME_LIMIT)
        for variant in list(rivals):
            pairs = [pair for pair in zip(starts, rows, strict=True) if pair[0].variant == variant]
            missed = {start.contender for start, row in pairs if row["status"] != "ok"}
            entered = {start.contender for start, _ in pairs}
            if any(each.library == "pcalab" for each in missed):
                rows = [row for start, row in pairs if start.contender in missed]
                sys.exit(f"pcalab has no right answer: {rows}")
            if any(each.library != "pcalab" for each in entered - missed):
                table += [row for _, row in pairs]
                del rivals[variant]
                continue
            # No finalist was right on this variant, so the next in line get a final of their own.
            table += [row | {"round": 0} for start, row in pairs if start.contender in missed]
            out = {(each.solver, each.settings) for each in missed}
            rivals[variant] = [c for c in rivals[variant] if (c.solver, c.settings) not in out]
            if not rivals[variant]:
                sys.exit(f"no peer has a right answer to {track.problem.name}, {variant}")
    return table


def heats(track: Track, variant: str) -> tuple[list[Table], dict[Contender, float]]:
    """Times each peer once, and then the leading ones on other numbers of threads."""
    problem = track.problem
    field = peers(problem, track.data[problem.shape_of(variant)])
    field = [replace(peer, threads=peer.threads or CORES) for peer in field]
    counts = sorted({CORES, max(1, CORES // 2), 1})
    rows: dict[Contender, Table] = {}
    seconds: dict[Contender, float] = {}
    while True:
        leaders = sorted((peer for peer in seconds if peer in field), key=seconds.__getitem__)
        # Until every setting has been tried, it is not known which lead.
        places = effort(min(seconds.values())).places if seconds and field[-1] in rows else 0
        close = [
            peer for peer in leaders[:places] if seconds[peer] <= HOPEFUL * seconds[leaders[0]]
        ]
        others = [replace(peer, threads=count) for peer in close for count in counts]
        untried = [peer for peer in dict.fromkeys(field + others) if peer not in rows]
        if not untried:
            return list(rows.values()), seconds
        # Until one is right there is no time to beat.
        pending = untried if seconds else untried[:1]
        limit = patience(rows[min(seconds, key=seconds.__getitem__)]) if seconds else TIME_LIMIT
        results = track.run([Start(peer, variant) for peer in pending], limit)
        rows |= zip(pending, results, strict=True)
        seconds = {peer: row["seconds"] for peer, row in rows.items() if row["status"] == "ok"}


def patience(best: Table) -> float:
    """The limit on a heat. A first call may also wait for as much memory as the `best` one needs."""
    return float(PATIENCE * best["seconds"] + SPARE_SECONDS + best["peak_bytes"] / SLOWEST_MEMORY)


def final(
    track: Track,
    variant: str,
    rivals: dict[str, list[Contender]],
    seconds: dict[Contender, float],
    rounds: int | None,
) -> list[Start]:
    """pcalab and the best rivals, in turns. On the stated problem pcalab also runs on fewer threads."""
    best = seconds[rivals[variant][0]]
    _, places, usual_rounds, variant_rounds = effort(best)
    usual_rounds = usual_rounds if variant == "stated" else variant_rounds
    finalists = [peer for peer in rivals[variant][:places] if seconds[peer] <= CLOSE * best]
    fewer = {2**power for power in range(CORES.bit_length())} - {CORES}
    counts = [*(sorted(fewer) if variant == "stated" else []), CORES]
    field = [replace(ours(track.problem), threads=count) for count in counts] + finalists
    numbers = range(1, (rounds or usual_rounds) + 1)
    return [Start(contender, variant, number) for number in numbers for contender in field]
