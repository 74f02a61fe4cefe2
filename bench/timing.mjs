// Timing on a machine that is never quite idle.

export function percentile(values, share) {
  const sorted = [...values].sort((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))];
}

/** The milliseconds that `work` takes. */
export function time(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

/**
 * The median of each job's measurements. The jobs take turns, so that a slow moment hits all of
 * them and leaves their ratios alone. The first rounds only warm up the compilers.
 */
export function race(jobs, rounds, warmUp = 3) {
  const samples = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, job] of Object.entries(jobs)) {
      const sample = job();
      if (round >= 0) samples[name].push(sample);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, percentile(values, 0.5)]));
}

/** A job that gives the mean microseconds of `work` over `count` of the `inputs`, taken in turn. */
export function each(inputs, count, work) {
  return () =>
    (time(() => {
      for (let index = 0; index < count; index++) work(inputs[index % inputs.length]);
    }) *
      1000) /
    count;
}
