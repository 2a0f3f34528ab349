/** A seeded generator (a 32-bit xorshift), so that a failure repeats. */
export function seeded(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  const word = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
  const below = (limit: number) => Math.floor((word() / 2 ** 32) * limit);
  const pick = (items) => items[below(items.length)];
  return {
    word,
    below,
    pick,
    chance: (share: number) => below(1000) < share * 1000,
    times: (most: number, make) => Array.from({ length: below(most + 1) }, make),
    text: (parts, most: number) => Array.from({ length: below(most + 1) }, () => pick(parts)).join(""),
  };
}
