export interface Page<T> {
  readonly items: readonly T[];
  /** Counted from 1. */
  readonly page: number;
  readonly pages: number;
}

/** One page of a list. A number that is missing or out of range gives the nearest page. */
export function pageOf<T>(all: readonly T[], size: number, asked: string | undefined): Page<T> {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(pages, Math.max(1, Math.trunc(Number(asked)) || 1));
  return { items: all.slice((page - 1) * size, page * size), page, pages };
}
