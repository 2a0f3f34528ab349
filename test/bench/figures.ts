export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** The median of the rounds' ratios, with the middle half of them. */
export function ratio(numerators, denominators) {
  const sorted = numerators.map((value, round) => value / denominators[round]).sort((a, b) => a - b);
  const at = (share) => sorted[Math.floor(share * sorted.length)].toFixed(2);
  return `${at(0.5)} × (${at(0.25)} to ${at(0.75)})`;
}

export function report(work, figure) {
  console.log(`${work.padEnd(70)} ${figure}`);
}

/** Measures each in turn, round after round, starting from a different one each time. */
export async function interleaved(rounds, measures) {
  const names = Object.keys(measures);
  const results = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [offset] of names.entries()) {
      const name = names[(round + offset) % names.length];
      results[name].push(await measures[name]());
    }
  }
  return results;
}
