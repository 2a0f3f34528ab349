/** Control and direction characters from a log or a server, made visible. In JSON they stay valid escapes. */
export function harmless(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Every line that the command prints goes through here. */
export function print(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  stream.write(lines.map((line) => `${harmless(line)}\n`).join(""));
}

/** Columns of which the first is text and the rest are numbers. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row.map((cell, column) => (column ? cell.padStart(widthOf(column)) : cell.padEnd(widthOf(0)))).join("  "),
  );
}
