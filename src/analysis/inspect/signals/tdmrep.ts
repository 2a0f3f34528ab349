import { TDMREP } from "../../../core/crawlers/signals.ts";
import { readTdmRep, type TdmEntry, tdmEntryAt } from "../../../core/robots/tdmrep.ts";
import { clip } from "../../../core/words.ts";
import type { Cause } from "../cause.ts";
import { namedTags } from "../markup.ts";
import type { Page } from "../page.ts";

export interface TdmFile {
  readonly entries: readonly TdmEntry[];
  /** It mentions more reservations than could be read from it. */
  readonly hasSlips: boolean;
}

/** A `tdm-reservation` as written. Only 1 and 0 mean anything. */
export interface TdmStatement {
  readonly value: string;
  readonly cause: Cause;
}

export const NO_TDM_FILE: TdmFile = { entries: [], hasSlips: false };

export function readTdmFile(bytes: Uint8Array): TdmFile {
  const entries = readTdmRep(bytes);
  const text = new TextDecoder().decode(bytes);
  // Many sites answer every unknown URL with a page, which may have the meta tag.
  const mentions = /^\s*</.test(text) ? 0 : text.split(TDMREP.key).length - 1;
  return { entries, hasSlips: mentions > entries.length };
}

/** What the site says of a URL, strongest first: a meta tag, then the header, then the file's first match. */
export function tdmStatements(page: Page, { entries }: TdmFile, target: string): TdmStatement[] {
  const { key, file } = TDMREP;
  const statement = (source: Cause["source"], value: string, text: string): TdmStatement => ({
    value: value.trim(),
    cause: { source, text, signal: "tdmrep" },
  });
  const inTags = namedTags(page)
    .filter(({ name }) => name === key)
    .map(({ content }) =>
      statement("meta", content, `The page has <meta name="${key}" content="${clip(content, 40)}">.`),
    );
  const inHeader = (page.headers.get(key)?.split(",") ?? []).map((value) =>
    statement("header", value, `The site sends ${key}: ${clip(value.trim(), 40)}.`),
  );
  const entry = tdmEntryAt(entries, target);
  if (!entry) return [...inTags, ...inHeader];
  const value = entry.isReserved ? "1" : "0";
  const text = `${file} has ${key}: ${value} for ${clip(entry.pattern.text, 120)}`;
  return [...inTags, ...inHeader, statement("tdmrep.json", value, text)];
}

export function isTdmValue({ value }: TdmStatement): boolean {
  return value === "0" || value === "1";
}
