import { BoundedMap, isObject, remember } from "../../../core/collections.ts";
import type { Line, LoggedRequest, Unusable } from "./fields.ts";
import { cloudFrontText, isUrlAt, type Layout, layoutOf, requestAt, unescaped } from "./fields.ts";
import { JSON_FORMATS, type JsonFormat, type JsonRecord, NGINX_FIELDS } from "./known-formats.ts";

/** The keys that lead to a value. */
type Path = readonly string[];

type CompiledFormat = Omit<JsonFormat, "keys" | "fields" | "agentOptionalWith"> &
  Readonly<{
    layout: Layout<Path>;
    agentOptionalWith?: readonly Path[];
  }>;

/** What the lines of one log have in common, by which to find a line's user agent without parsing it. */
type Outline = Readonly<{
  /** From just after the key's opening quotation mark, since a search is quicker if it starts with a rare letter. */
  beforeAgent: string;
  /** A line that was cut short lacks its last key or its closing brackets. */
  lastKey: string;
  ending: string;
}>;

const MAX_DEPTH = 3;
const pathsOf = (names: readonly string[] = []): Path[] => names.map((name) => name.split("."));
const KNOWN = Object.values(JSON_FORMATS).map(({ keys, fields, agentOptionalWith, ...rest }) => ({
  ...rest,
  keys: pathsOf(keys),
  layout: Object.fromEntries(Object.entries(fields).map(([field, names]) => [field, pathsOf(names)])),
  agentOptionalWith: pathsOf(agentOptionalWith),
}));

export function parseRecord(line: string): JsonRecord | undefined {
  // Without `escape=json`, nginx writes a quotation mark as `\x22`, which JSON does not allow.
  const json = line.includes("\\x")
    ? line.replace(/(?:\\x[\da-f]{2})+|\\\\/gi, (text) => JSON.stringify(unescaped(text)).slice(1, -1))
    : line;
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Reads the lines of a JSON log. */
export class JsonReader {
  readonly #byKeys = new BoundedMap<string, CompiledFormat>(64);
  readonly #requestIds = new BoundedMap<string, true>(20_000);
  #outline: Outline | undefined;

  /** Puts off parsing for a line that is like the last. Without this, a JSON log takes 1.6 times as long. */
  skim(line: string): Line | undefined {
    if (!this.#outline) return undefined;
    const { beforeAgent, lastKey, ending } = this.#outline;
    const key = line.endsWith(ending) ? line.indexOf(beforeAgent) : -1;
    if (line[key - 1] !== '"' || line.lastIndexOf(lastKey) < key) return undefined;
    const start = key + beforeAgent.length;
    const userAgent = line.slice(start, line.indexOf('"', start));
    return userAgent.includes("\\")
      ? undefined
      : { userAgent, entry: () => this.#entryOf(parseRecord(line)) };
  }

  /** `undefined` if the record has nothing of a request in it. */
  read(record: JsonRecord): Line | undefined {
    const format = this.#formatOf(record);
    const { layout, agentOptionalWith = [] } = format;
    if (format.isNotARequest?.(record)) return "not-a-request";
    const agent = layout.userAgent?.find((path) => typeof valueAt(record, path) === "string");
    if (!agent && !hasAny(record, agentOptionalWith))
      return hasAny(record, [...(layout.address ?? []), ...(layout.target ?? [])]) ? "no-agent" : undefined;

    if (agent && !format.isPercentEncoded) this.#outline = outlineOf(record, agent);
    return { userAgent: agent ? textAt(record, format, agent) : "", entry: () => this.#entryOf(record) };
  }

  #entryOf(record: JsonRecord | undefined): LoggedRequest | Unusable {
    if (!record) return "unreadable";
    const format = this.#formatOf(record);
    const id = format.requestIdKey && textOf(record[format.requestIdKey]);
    if (format.isNotARequest?.(record) || (id && this.#requestIds.get(id))) return "not-a-request";
    if (id) this.#requestIds.set(id, true);
    if (format.isInternal?.(record)) return "internal";
    return requestAt(format.layout, (path) => textAt(record, format, path));
  }

  #formatOf(record: JsonRecord): CompiledFormat {
    const known = KNOWN.find(({ keys }) => hasAny(record, keys));
    if (known) return known;
    const paths = leavesOf(record);
    return remember(this.#byKeys, paths.join(" "), () => {
      // `{"http": {"user_agent": …}}` goes by `http.user_agent`, and failing that by `user_agent`.
      const whole = paths.map((path) => [path, path.join(".")] as const);
      const last = paths.map((path) => [path, path.at(-1) ?? ""] as const);
      return { layout: layoutOf(NGINX_FIELDS, [...whole, ...last]) };
    });
  }
}

function outlineOf(record: JsonRecord, agent: Path): Outline {
  const lastKey = Object.keys(record).at(-1) ?? "";
  return {
    beforeAgent: agent.at(-1) === "0" ? `${agent.at(-2)}":["` : `${agent.at(-1)}":"`,
    lastKey: `${lastKey}":`,
    ending: isObject(record[lastKey]) ? "}}" : "}",
  };
}

function textAt(record: JsonRecord, { layout, isPercentEncoded }: CompiledFormat, path: Path): string {
  const text = textOf(valueAt(record, path));
  return isPercentEncoded ? cloudFrontText(text, isUrlAt(layout, path)) : text;
}

/** A header that was sent twice is logged as an array. */
function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.filter((item) => typeof item === "string").join(", ");
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

function valueAt(record: JsonRecord, path: Path): unknown {
  let value: unknown = record;
  for (const key of path) value = typeof value === "object" ? (value as JsonRecord | null)?.[key] : undefined;
  return value;
}

function hasAny(record: JsonRecord, paths: readonly Path[]): boolean {
  return paths.some((path) => valueAt(record, path) !== undefined);
}

function leavesOf(record: JsonRecord, parent: Path = []): Path[] {
  return Object.entries(record).flatMap(([key, value]) =>
    isObject(value) && parent.length < MAX_DEPTH ? leavesOf(value, [...parent, key]) : [[...parent, key]],
  );
}
