/** Control and direction characters from a log or a server, made visible. In JSON they stay valid escapes. */
export function harmless(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Every line that the command prints goes through here. */
export function print(
  stream: NodeJS.WriteStream,
  lines: readonly string[],
  onWritten?: (error: unknown) => void,
): void {
  if (stream.isTTY) clearProgress();
  stream.write(lines.map((line) => `${harmless(line)}\n`).join(""), onWritten);
}

/** Columns of which the first is text and the rest are numbers. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row.map((cell, column) => (column ? cell.padStart(widthOf(column)) : cell.padEnd(widthOf(0)))).join("  "),
  );
}

const WIDTH = 30;
const EVERY_MS = 100;
const CLEAR_LINE = "\r\u001B[2K";
let drawnAt = 0;

/** Draws a bar on standard error, if that is a terminal. `share` runs from 0 to 1. Without one, only the label is shown. */
export function showProgress(label: string, share?: number): void {
  if (!process.stderr.isTTY || Date.now() - drawnAt < EVERY_MS) return;
  drawnAt = Date.now();
  const bar =
    share === undefined
      ? ""
      : `${"█".repeat(share * WIDTH).padEnd(WIDTH, "░")} ${Math.floor(share * 100)}%  `;
  process.stderr.write(`${CLEAR_LINE}${bar}${label}`);
}

export function clearProgress(): void {
  if (drawnAt > 0) process.stderr.write(CLEAR_LINE);
}
