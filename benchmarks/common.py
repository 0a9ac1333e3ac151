"""What the studies share."""

import time

from scipy import stats

from exactzoo.comparisons.samplers.registry import resolve


def table(title, header, rows):
    """Print Markdown as the rows come."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def rate(count, runs):
    """In percent, with Clopper and Pearson's 95% interval."""
    low, high = stats.binomtest(int(count), int(runs)).proportion_ci()
    return f"{100 * count / runs:.2f} ({100 * low:.2f} to {100 * high:.2f})"


def seconds(call, repeats=1, clock=time.perf_counter):
    """The shortest of a few timings."""
    times = []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def sampler(name, case, **options):
    """`run(chains=, draws=, seed=)` of a named sampler."""
    adapter = resolve(name, options).adapter
    adapter.prepare(case, **options)
    return adapter.run
