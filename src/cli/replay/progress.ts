import { stat } from "node:fs/promises";
import { count } from "../../core/words.ts";
import { progressBar } from "../progress-bar.ts";

export interface Progress {
  readonly advance: (bytes: number) => void;
  readonly finish: () => void;
}

/** A bar on standard error, if that is a terminal. Input of unknown size gets only the count of lines. */
export async function startProgress(files: readonly string[], linesRead: () => number): Promise<Progress> {
  if (!process.stderr.isTTY) return { advance: () => {}, finish: () => {} };
  const sizes = await Promise.all(
    files.map((file) =>
      stat(file).then(
        ({ size }) => size,
        () => 0,
      ),
    ),
  );
  const total = sizes.includes(0) ? 0 : sizes.reduce((sum, size) => sum + size, 0);
  const bar = progressBar();
  let done = 0;
  return {
    advance(bytes) {
      done += bytes;
      bar.show(total ? Math.min(1, done / total) : undefined, () => count(linesRead(), "line"));
    },
    finish: bar.finish,
  };
}
