import { BoundedMap } from "../../core/collections.ts";
import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import { PURPOSES } from "../../core/crawlers/crawler.ts";
import { prefixesIn } from "../../core/feeds/copy.ts";
import { nearest } from "../../core/policy/input/reading.ts";
import { collapse } from "../../core/prefix.ts";
import { quote, series } from "../../core/words.ts";
import { Problem } from "../admin/problem.ts";
import type { WorkerContext } from "./context.ts";
import {
  DEFAULT_TABLE,
  FAMILIES,
  familyOf,
  isRangeFormat,
  RANGE_FORMATS,
  type RangeFormat,
  type RangeList,
  TABLE_NAME,
} from "./range-formats.ts";
import { caveatsIn, PUBLIC_CRAWLERS, type Selection, selectRanges } from "./range-selection.ts";

/** Collapsing a few thousand prefixes takes much of a request's CPU, so a file is kept until one of its feeds changes. */
const written = new BoundedMap<string, { lists: readonly (string | undefined)[]; body: string }>(32);

/** Answers `/ranges/crawlers/{names}.{format}`. */
export async function serveCrawlerRanges(
  c: WorkerContext,
  file: string,
  catalogue: Catalogue,
): Promise<Response> {
  const { selection, format } = readFileName(file, catalogue);
  const { families, table, mayBePartial } = readQuery(c.req.query());
  const copies = await Promise.all(selection.feeds.map((source) => c.env.feeds.get(source, c.executionCtx)));
  const lists = copies.map((copy) => copy?.list);
  const missingFeeds = selection.feeds.filter((_, index) => !lists[index]).map(({ id }) => id);
  // A firewall that loaded a short list would shut out the real crawler.
  const hasAny = lists.some(Boolean) || selection.fixedRanges.length > 0;
  if (missingFeeds.length && !(mayBePartial && hasAny)) {
    const rest = hasAny ? " Add partial=1 to have the rest." : "";
    throw new Problem(
      "unavailable",
      `There is no copy of these feeds yet: ${missingFeeds.join(", ")}.${rest}`,
    );
  }

  const key = [selection.names, format, families, table].join(" ");
  let known = written.get(key);
  if (!known?.lists.every((list, index) => list === lists[index])) {
    const all = [...selection.fixedRanges, ...copies.flatMap(prefixesIn)];
    const prefixes = collapse(all.filter((prefix) => families.includes(familyOf(prefix))));
    const body = RANGE_FORMATS[format].write({ ...selection, missingFeeds, prefixes, families, table });
    known = written.set(key, { lists, body });
  }
  for (const { header, ids } of caveatsIn({ ...selection, missingFeeds })) c.header(header, ids.join(", "));
  c.header("cache-control", "public, max-age=300");
  c.header("content-type", `${RANGE_FORMATS[format].mediaType}; charset=utf-8`);
  return c.body(known.body);
}

function readFileName(file: string, catalogue: Catalogue): { selection: Selection; format: RangeFormat } {
  const [, names = "", format = ""] = /^(.*)\.(\w+)$/.exec(file) ?? [];
  const selection = selectRanges(names.split(","), catalogue);
  if (!isRangeFormat(format) || selection.names.length === 0) {
    const endings = Object.keys(RANGE_FORMATS).join(", ");
    throw new Problem(
      "not-found",
      `Name crawlers or purposes and a format (${endings}), as in googlebot,ai-search.txt.`,
    );
  }
  const [unknown] = selection.unknownNames;
  if (unknown !== undefined) {
    const meant = nearest(unknown, [...PURPOSES, ...PUBLIC_CRAWLERS.map(({ id }) => id)]);
    const advice = meant
      ? `Did you mean "${meant}"?`
      : `The purposes are ${series(PURPOSES, PURPOSES.length)}.`;
    throw new Problem(
      "not-found",
      `${quote(unknown)} is neither a purpose nor a crawler that fetches pages. ${advice}`,
    );
  }
  if (selection.crawlers.length === 0) {
    const reasons = caveatsIn({ ...selection, missingFeeds: [] }).map(
      ({ words, ids }) => `${words}: ${ids.join(", ")}.`,
    );
    throw new Problem("not-found", `The list would be empty. ${reasons.join(" ")}`);
  }
  return { selection, format };
}

function readQuery({
  family,
  table = DEFAULT_TABLE,
  partial = "0",
}: Record<string, string | undefined>): Pick<RangeList, "families" | "table"> & { mayBePartial: boolean } {
  const families = FAMILIES.filter((each) => !family || each === family);
  if (families.length === 0) throw new Problem("bad-request", "family is 4 or 6. Leave it out to have both.");
  if (partial !== "0" && partial !== "1") throw new Problem("bad-request", "partial is 1 or 0.");
  if (!TABLE_NAME.test(table))
    throw new Problem(
      "bad-request",
      "table is the name of an nftables table: a letter, then letters, digits or _.",
    );
  return { families, table, mayBePartial: partial === "1" };
}
