/** The first items with each key, in their order. */
export function firstOfEach<T>(items: Iterable<T>, keyOf: (item: T) => string, most = 1): T[] {
  const counts = new Map<string, number>();
  return [...items].filter((item) => add(counts, keyOf(item), 1) <= most);
}

/** The items that are left when each of `otherKeys` has cancelled the first one with its key. */
export function unpaired<T>(items: readonly T[], keyOf: (item: T) => string, otherKeys: string[]): T[] {
  const copies = new Map<string, number>();
  for (const key of otherKeys) add(copies, key, 1);
  return items.filter((item) => add(copies, keyOf(item), -1) < 0);
}

export function except<T>(items: readonly T[] = [], others: readonly T[] = []): T[] {
  const unwanted = new Set(others);
  return items.filter((item) => !unwanted.has(item));
}

function add(counts: Map<string, number>, key: string, amount: number): number {
  const sum = (counts.get(key) ?? 0) + amount;
  counts.set(key, sum);
  return sum;
}
