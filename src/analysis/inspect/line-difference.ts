import { diffArrays } from "diff";

export interface DiffLine {
  readonly kind: "added" | "removed" | "context" | "gap";
  readonly text: string;
}

const CONTEXT_LINES = 2;

/** Changed lines with a little of what surrounds them. It is empty when nothing changed. */
export function differenceOfLines(before: string[], after: string[]): DiffLine[] {
  const parts = diffArrays(before, after, { maxEditLength: 1000 }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  const lines = parts.flatMap(({ value, added, removed }) =>
    value.map((text): DiffLine => ({ kind: added ? "added" : removed ? "removed" : "context", text })),
  );
  const isNearChange = (index: number): boolean =>
    lines
      .slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1)
      .some(({ kind }) => kind !== "context");
  return lines.flatMap((line, index): DiffLine[] => {
    if (isNearChange(index)) return [line];
    return isNearChange(index + 1) ? [{ kind: "gap", text: "" }] : [];
  });
}
