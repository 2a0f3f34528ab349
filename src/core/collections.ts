interface Memory<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The value that a map has for a key, made and kept first if it has none. */
export function remember<K, V>(memory: Memory<K, V>, key: K, make: () => NoInfer<V>): V {
  let value = memory.get(key);
  if (value === undefined) {
    value = make();
    memory.set(key, value);
  }
  return value;
}

/** A map that strangers can fill: when full, it forgets its older half at once, in constant time. */
export class BoundedMap<K, V> {
  readonly #half: number;
  #young = new Map<K, V>();
  #old = new Map<K, V>();

  constructor(limit: number) {
    this.#half = limit / 2;
  }

  get(key: K): V | undefined {
    const young = this.#young.get(key);
    return young === undefined ? this.#old.get(key) : young;
  }

  set(key: K, value: V): V {
    if (this.#young.size >= this.#half) {
      this.#old = this.#young;
      this.#young = new Map();
    }
    this.#young.set(key, value);
    return value;
  }
}

/** As `Map.groupBy`, which Node 20 lacks. */
export function grouped<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** How many items pass a test that holds for the first ones of a list and for no later one. */
export function countWhile<T>(items: readonly T[], test: (item: T) => boolean): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (test(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Whether a value from JSON is an object, and not an array or `null`. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The fields of a stored JSON object. Anything else has none. */
export function fieldsOf(json: string | null): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(json ?? "");
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** Tells texts apart without keeping them (32-bit FNV-1a). It is no secret, and unlike the platform's hashes it needs no `await`. */
export function fingerprint(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** The first items with each key, in their order. */
export function firstOfEach<T>(items: Iterable<T>, keyOf: (item: T) => string, most = 1): T[] {
  const counts = new Map<string, number>();
  return [...items].filter((item) => increase(counts, keyOf(item)) <= most);
}

/** The items that are left when each of `otherKeys` has cancelled the first one with its key. */
export function unpaired<T>(items: readonly T[], keyOf: (item: T) => string, otherKeys: string[]): T[] {
  const copies = new Map<string, number>();
  for (const key of otherKeys) increase(copies, key);
  return items.filter((item) => increase(copies, keyOf(item), -1) < 0);
}

export function except<T>(items: readonly T[] = [], others: readonly T[] = []): T[] {
  const unwanted = new Set(others);
  return items.filter((item) => !unwanted.has(item));
}

/** Adds to a count, and gives the sum. */
export function increase<K>(counts: Map<K, number>, key: K, amount = 1): number {
  const sum = (counts.get(key) ?? 0) + amount;
  counts.set(key, sum);
  return sum;
}
