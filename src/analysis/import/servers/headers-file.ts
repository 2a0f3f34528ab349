import { hostCovers } from "../../../core/policy/compile.ts";
import { readHost } from "../../../core/policy/input/values.ts";
import { quote } from "../../../core/words.ts";
import { ANY_TEXT, literal, type Sequence, without } from "../sequence.ts";
import {
  type ConfigText,
  type Configuration,
  type HeaderLine,
  isRobotsHeader,
  nameOfPlace,
  type Place,
  type Selector,
  type Site,
  type Skipped,
  skip,
} from "../site.ts";

/** A path or URL, and what the lines under it do to `X-Robots-Tag`. */
interface Entry extends Place {
  readonly written: string;
  readonly host: string | undefined;
  readonly selector: Selector;
  /** Why no rule can stand for it. */
  readonly fault?: string;
  readonly lines: HeaderLine[];
  /** It has `! X-Robots-Tag`, which removes what the entries before it have set. */
  detaches: boolean;
}

const MOST_ENTRIES = 100;
const PLACEHOLDER = /(\*|:[A-Za-z]\w*)/;

const PRODUCTS_DIFFER =
  'Cloudflare Pages and Workers send it to different URLs, since a path is listed twice or a "!" depends on the order. Pages goes by the file\'s order and keeps the last of a repeated path, while Workers sorts the paths and joins repeats.';

/** Reads `_headers` as Cloudflare does: every entry that matches applies. */
export function readHeadersFiles(files: readonly ConfigText[]): Configuration {
  const skipped: Skipped[] = [];
  const entries = files.flatMap((file) => readEntries(file, skipped));
  const usable = entries.filter(({ fault }) => !fault);
  for (const entry of entries) {
    const { fault, lines, detaches } = entry;
    if (fault) skipped.push(...(detaches ? [entry, ...lines] : lines).map((place) => skip(place, fault)));
  }
  const hosts = new Set(usable.map(({ host }) => host));
  const sitesEntries = (host: string | undefined): Entry[] =>
    entries.filter((entry) => (entry.fault ? entry.detaches : hostCovers(entry.host, host)));
  return {
    sites: new Map([...hosts].map((host) => [host, siteOf(sitesEntries(host))])),
    lines: usable.flatMap(({ lines }) => lines),
    skipped,
  };
}

function siteOf(entries: readonly Entry[]): Site {
  return {
    selectors: entries.map(({ selector }) => selector),
    indexFiles: [],
    answer(path, matches) {
      const matching = entries.filter(({ selector }) => matches(selector, path));
      const usable = matching.filter(({ fault }) => !fault);
      const alternatives = [{ sent: sentByWorkers(usable), reason: PRODUCTS_DIFFER }];
      const doubtful = matching.findLast(({ fault }) => fault);
      if (doubtful) {
        const reason = `It can be removed by the entry on ${nameOfPlace(doubtful)}, which is not imported.`;
        alternatives.push({ sent: sentByPages(matching), reason }, { sent: sentByWorkers(matching), reason });
      }
      return { sent: sentByPages(usable), alternatives };
    },
  };
}

function sentByPages(matching: readonly Entry[]): HeaderLine[] {
  return sentInOrder([...new Map(matching.map((entry) => [entry.written, entry])).values()]);
}

function sentByWorkers(matching: readonly Entry[]): HeaderLine[] {
  // Repeats are one entry, whose "!" comes before all of its lines.
  const keyOf = ({ written, detaches }: Entry): string =>
    `${written.replace(/[^!-~]+/g, encodeURIComponent)} ${!detaches}`;
  return sentInOrder(matching.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)));
}

function sentInOrder(entries: readonly Entry[]): HeaderLine[] {
  const lastToDetach = entries.findLastIndex(({ detaches }) => detaches);
  return entries.slice(Math.max(lastToDetach, 0)).flatMap(({ fault, lines }) => (fault ? [] : lines));
}

function readEntries({ name: file, text }: ConfigText, skipped: Skipped[]): Entry[] {
  const entries: Entry[] = [];
  for (const [index, written] of text
    .split("\n")
    .map((line) => line.trim())
    .entries()) {
    const place = { file, line: index + 1 };
    const entry = entries.at(-1);
    const [, name, value = ""] = /^([^:]*):(.*)$/.exec(written) ?? [];
    if (!written || written.startsWith("#")) continue;
    if (/^(?:\/|\S+:\/\/)/.test(written)) entries.push(readEntry(written, place, entries.length));
    else if (entry && isRobotsHeader(name?.trim()))
      entry.lines.push({ ...place, value: value.trim(), isJoined: true });
    else if (entry && /^! x-robots-tag$/i.test(written)) entry.detaches = true;
    else if (/x-robots-tag/i.test(name ?? written))
      skipped.push(
        skip(place, 'It is ignored. Under a path, write "X-Robots-Tag: noindex" or "! X-Robots-Tag".'),
      );
    // Cloudflare would give the headers under such a line to the path above it, which is never what was meant.
    else if (name === undefined && !written.startsWith("!"))
      entries.push(readEntry(written, place, entries.length));
  }
  const concerned = new Set(
    entries.filter(({ lines, detaches }) => lines.length > 0 || detaches).map(({ written }) => written),
  );
  return entries.filter(({ written }) => concerned.has(written));
}

function readEntry(written: string, place: Place, index: number): Entry {
  const [, writtenHost, path = ""] = /^(?:https:\/\/([^/]+))?(.*)$/.exec(written) ?? [];
  const host = writtenHost === undefined ? undefined : readHost(writtenHost);
  const entry = {
    ...place,
    written,
    host: typeof host === "string" ? host : undefined,
    selector: { text: written, sequences: [sequenceOf(path || "/")] },
    lines: [],
    detaches: false,
  };
  if (index >= MOST_ENTRIES)
    return { ...entry, fault: `Cloudflare reads only the first ${MOST_ENTRIES} paths of the file.` };
  if (typeof host === "object") {
    const wildcard = writtenHost?.replace(/^(?::\w+\.)+/, "*.");
    const advice =
      typeof readHost(wildcard ?? "") === "string" ? ` A rule for the host ${wildcard} comes close.` : "";
    return {
      ...entry,
      fault: `A rule's host is one name or *.example.com, and cannot be ${quote(writtenHost ?? "")}.${advice}`,
    };
  }
  if (!/^(?:\/[^?#]*)?$/.test(path))
    return {
      ...entry,
      fault: `${quote(written)} must start with "/" or "https://", and have no query or "#".`,
    };
  if (written.split("*").length > 2)
    return { ...entry, fault: `Cloudflare ignores ${quote(written)}, since it has more than one "*".` };
  return entry;
}

/** `*` is any text, and `:name` is one segment. */
function sequenceOf(path: string): Sequence {
  const inSegment = without(ANY_TEXT, "/");
  return path.split(PLACEHOLDER).flatMap((part, index) => {
    if (index % 2 === 0) return literal(decoded(part));
    return part === "*" ? [ANY_TEXT] : [{ ...inSegment, repeats: false }, inSegment];
  });
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
