/** `count(1, "rule")` is "1 rule", and `count(2000, "rule")` is "2,000 rules". */
export function count(amount: number, one: string, many = `${one}s`): string {
  return `${figure(amount)} ${amount === 1 ? one : many}`;
}

/** Groups thousands by hand, since loading `Intl` costs a cold isolate more than its whole CPU allowance. */
export function figure(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "a, b and c", or "a, b, c and 4 more" past `most`. */
export function series(items: readonly string[], most = 3): string {
  const shown = items.length > most + 1 ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** Someone else's text inside one of our sentences: quoted, escaped and short. */
export function quote(text: string): string {
  return JSON.stringify(clip(text, 80)).replaceAll("\\\\", "\\");
}
