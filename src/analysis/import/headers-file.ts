import { readHost } from "../../core/policy/input/values.ts";
import { quote } from "../../core/words.ts";
import { literalRegex, regexSelector } from "./selector.ts";
import type { ConfigText, HeaderLine, Place, Server } from "./server.ts";
import { isRobotsHeader, serverOf } from "./server.ts";

/** A path or URL of the file, which holds for the lines under it. */
type Entry = Pick<HeaderLine, "selectors" | "hosts" | "fault">;

const MAX_ENTRIES = 100;
const IGNORED = 'It is ignored. Under a path, write "X-Robots-Tag: noindex" or "! X-Robots-Tag".';

/** Reads `_headers` as Cloudflare Pages does: every entry that matches applies, in the file's order. */
export function readHeadersFiles(files: readonly ConfigText[]): Server {
  const lines: HeaderLine[] = [];
  for (const { name: file, text } of files) {
    let entry: Entry | undefined;
    let entryCount = 0;
    for (const [index, untrimmed] of text.split("\n").entries()) {
      const written = untrimmed.trim();
      const place = { file, line: index + 1 };
      const [, name, value = ""] = /^([^:]*):(.*)$/.exec(written) ?? [];
      if (!written || written.startsWith("#")) continue;
      if (/^(?:\/|\S+:\/\/)/.test(written)) entry = readEntry(written, place, ++entryCount);
      else if (entry && isRobotsHeader(name?.trim()) && value.trim())
        lines.push({ ...place, ...entry, value: value.trim(), isJoined: true });
      else if (entry && /^! x-robots-tag$/i.test(written)) lines.push({ ...place, ...entry, value: "" });
      else if (/x-robots-tag/i.test(name ?? written))
        lines.push({ ...place, value: "", selectors: [], fault: IGNORED });
      // Cloudflare would give the headers under such a line to the path above it, which is never what was meant.
      else if (name === undefined && !written.startsWith("!"))
        entry = readEntry(written, place, ++entryCount);
    }
  }
  return serverOf(lines, (applying) => {
    const lastRemoval = applying.findLastIndex(({ value }) => !value);
    return applying.slice(Math.max(0, lastRemoval));
  });
}

function readEntry(written: string, place: Place, number: number): Entry {
  const refused = (fault: string): Entry => ({ selectors: [], fault });
  const [, writtenHost, path = ""] = /^(?:https:\/\/([^/]+))?(.*)$/.exec(written) ?? [];
  // `:project.pages.dev` and `:version.:project.pages.dev` both stand for names under pages.dev.
  const host = writtenHost === undefined ? undefined : readHost(writtenHost.replace(/^(?::\w+\.)+/, "*."));
  if (number > MAX_ENTRIES)
    return refused(`Cloudflare reads only the first ${MAX_ENTRIES} paths of the file.`);
  if (/^\*\.\w+$/.test(writtenHost ?? "") && !path)
    return refused(`${quote(written)} names a host, and no files. For files, write "/${writtenHost}".`);
  if (typeof host === "object")
    return refused(`A rule's host is one name or *.example.com, and cannot be ${quote(writtenHost ?? "")}.`);
  if (!/^(?:\/[^?#]*)?$/.test(path))
    return refused(`${quote(written)} must start with "/" or "https://", and have no query or "#".`);
  if (written.split("*").length > 2)
    return refused(`Cloudflare ignores ${quote(written)}, since it has more than one "*".`);
  return { selectors: [regexSelector(place, regexOf(path || "/"))], hosts: host ? [host] : undefined };
}

/** `*` is any text, and `:name` is one segment. */
function regexOf(path: string): string {
  const parts = path.split(/(\*|:[A-Za-z]\w*)/).map((part, index) => {
    if (index % 2 === 0) return literalRegex(decoded(part));
    return part === "*" ? ".*" : "[^/]+";
  });
  return `^${parts.join("")}$`;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
