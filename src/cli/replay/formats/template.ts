import type { Layout, Line } from "./fields.ts";
import { cloudFrontText, indexOfUnescaped, isUrlAt, layoutOf, requestAt, unescaped } from "./fields.ts";
import { NGINX_FIELDS, W3C_FIELDS } from "./known-formats.ts";

type Variable = Readonly<{
  name: string;
  shape: RegExp | undefined;
  /** The template's text between this variable and the next. */
  following: string;
}>;

const VARIABLE = /\$\{?(\w+)\}?/;

/** These tell a line from one that only looks like it, or end a value that the text after it could not. */
const SHAPES = new Map(
  Object.entries({
    remote_addr: /unix:|\[[\da-f:.]+\](?::\d+)?|\d+\.[\d.]+(?::\d+)?|[\da-f]*:[\da-f:.]+/iy,
    status: /\d{3}|-/y,
    time_iso8601: /\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)/y,
    time_local: /\d\d\/\w{3}\/[\d:]+ [+-]\d{4}/y,
    is_args: /\??/y,
  }),
);
const UNQUOTED_REQUEST = /\S+ \S+ HTTP\/[\d.]+|-?/y;
/** Where another variable follows at once, as in `$host$request_uri` and `$uri$is_args$args`. */
const SHAPES_BEFORE_VARIABLE = new Map(
  Object.entries({ host: /[^/\s"]*/y, http_host: /[^/\s"]*/y, server_name: /[^/\s"]*/y, uri: /[^?\s"]*/y }),
);

/**
 * A format given as an nginx `log_format` string. A value ends at the text that follows it in the template.
 *
 * @example
 * new Template('$remote_addr "$request" "$http_user_agent"').read(line);
 */
export class Template {
  readonly layout: Layout<number>;
  readonly #opening: string;
  readonly #variables: Variable[] = [];

  constructor(format: string) {
    const [opening = "", ...parts] = format.trim().split(VARIABLE);
    this.#opening = opening;
    for (let at = 0; at < parts.length; at += 2) {
      const [name = "", following = ""] = parts.slice(at);
      const isBeforeVariable = !following && at + 2 < parts.length;
      this.#variables.push({ name, following, shape: shapeOf(name, following, isBeforeVariable) });
    }
    this.layout = layoutOf(NGINX_FIELDS, [...this.#variables.map(({ name }) => name).entries()]);
  }

  /** `undefined` if the line is not in this format. */
  read(line: string): Line | undefined {
    if (!line.startsWith(this.#opening)) return undefined;
    const values: string[] = [];
    let start = this.#opening.length;
    for (const variable of this.#variables) {
      const end = endOf(variable, line, start);
      if (end < 0 || !line.startsWith(variable.following, end)) return undefined;
      values.push(line.slice(start, end));
      start = end + variable.following.length;
    }
    const textAt = (column = -1): string => unescaped(values[column] ?? "");
    return { userAgent: textAt(this.layout.userAgent?.[0]), entry: () => requestAt(this.layout, textAt) };
  }
}

function shapeOf(name: string, following: string, isBeforeVariable: boolean): RegExp | undefined {
  if (name === "request" && following.startsWith(" ")) return UNQUOTED_REQUEST;
  // In `$remote_addr:$remote_port` the shape would take the port too.
  if (name === "remote_addr" && following.startsWith(":")) return /\d+\.[\d.]+|[\da-f:.]+(?=:\d+\b)/iy;
  return SHAPES.get(name) ?? (isBeforeVariable ? (SHAPES_BEFORE_VARIABLE.get(name) ?? /(?:)/y) : undefined);
}

function endOf({ shape, following }: Variable, line: string, start: number): number {
  if (shape) {
    shape.lastIndex = start;
    return shape.test(line) ? shape.lastIndex : -1;
  }
  if (!following) return line.length;
  let end = indexOfUnescaped(line, following, start);
  while (following === " " && end > start && isInsideList(line, end)) end = line.indexOf(" ", end + 1);
  return end;
}

/** nginx writes several addresses or times as `a, b : c`, with no quotation marks. */
function isInsideList(line: string, space: number): boolean {
  return line[space - 1] === "," || line.startsWith(" : ", space) || line.startsWith(" : ", space - 2);
}

export const W3C_DIRECTIVE = /^#(?:Fields|Version|Software|Date|Start-Date|End-Date|Remark):/;

/** Reads a W3C extended log by its columns. CloudFront parts them with tabs, and IIS with spaces. */
export function w3cReader(fieldsDirective: string): (line: string) => Line | undefined {
  const names = fieldsDirective.slice("#Fields:".length).trim().split(/\s+/);
  const layout = layoutOf(W3C_FIELDS, [...names.entries()]);
  const [agent] = layout.userAgent ?? [];
  return (line) => {
    const hasTabs = line.includes("\t");
    const values = line.split(hasTabs ? "\t" : " ");
    // A line of another format may have as many words, but then its request is quoted.
    if (values.length !== names.length || line.includes('] "')) return undefined;
    if (agent === undefined) return "no-agent";

    const textAt = (column: number): string => {
      const value = values[column] ?? "";
      if (hasTabs) return cloudFrontText(value, isUrlAt(layout, column));
      return isUrlAt(layout, column) ? value : value.replaceAll("+", " ");
    };
    return { userAgent: textAt(agent), entry: () => requestAt(layout, textAt) };
  };
}
