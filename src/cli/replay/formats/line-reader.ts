import { readCombined } from "./combined.ts";
import { type Line, MAX_LINE_LENGTH } from "./fields.ts";
import { JsonReader, parseRecord } from "./json.ts";
import { type JsonRecord, SERVER_MESSAGES, TEMPLATES } from "./known-formats.ts";
import { Template, W3C_DIRECTIVE, w3cReader } from "./template.ts";

const KNOWN_TEMPLATES = Object.values(TEMPLATES).map((format) => new Template(format));
/** The commonest line of all, which needs no search for its format or for a wrapper. */
const STARTS_WITH_CLIENT = /^(?:[\d.]+|[\da-f:]+) - /;
const MAX_WRAPPERS = 5;

const TIME = String.raw`\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)`;
const COLOUR = String.raw`(?:\x1B\[[\d;]*m)*`;
const HOST_AND_PROGRAM = String.raw`(?:\S+ )?[a-zA-Z\d][\w./@-]*(?:\[\d+\])?: `;

/** What other programs put before a server's line. There may be several, and the first that fits is taken off first. */
const PREFIXES = {
  "docker compose logs, docker service logs": String.raw`${COLOUR}[\w.@-]+ +\| ?${COLOUR}`,
  "Kubernetes' files under /var/log/pods": `${TIME} (?<stream>stdout|stderr) (?<piece>[FP])(?: |$)`,
  "kubectl logs --prefix": String.raw`\[pod/[^\] ]+\] `,
  "syslog, RFC 5424": String.raw`(?:\d+ )?<\d+>1 (?:\S+ ){5}(?:-|(?:\[(?:[^\]\\]|\\.)*\])+) `,
  "syslog, RFC 3164, and journalctl": String.raw`(?:<\d+>)?(?:[A-Z][a-z]{2} [ \d]?\d [\d:.]+|${TIME}) ${HOST_AND_PROGRAM}`,
  "docker logs and kubectl logs, with --timestamps": `${TIME} `,
  "grep over several files": String.raw`[\w./-]{1,200}[._]log[\d.-]*(?:gz)?:(?!\d+ )`,
  "OpenLiteSpeed's name for a virtual host": String.raw`\["[^"]+"\] `,
  // The closing one can stay, since a combined line may have anything after its user agent.
  "OpenLiteSpeed's quotation mark around a line": String.raw`"(?=[^"[]+\[\d\d/)`,
};
const PREFIX = new RegExp(`^(?:${Object.values(PREFIXES).join("|")})`);

/** Where Docker, Fluent Bit, `journalctl -o json`, Vector and Google Cloud Logging keep the line in their JSON. */
const WRAPPER_KEYS = ["log", "MESSAGE", "message", "textPayload"];
/** Docker cuts a longer line into pieces of this many bytes. */
const DOCKER_PIECE = 16 * 1024;

/** Reads one log's lines in order, each in whichever known format it has, or else only in the format given. */
export class LineReader {
  readonly #format: Template | undefined;
  readonly #json = new JsonReader();
  /** By stream, the pieces so far of a long line that the container's runtime has cut up. */
  readonly #unfinished = { stdout: "", stderr: "" };
  #readColumns: ReturnType<typeof w3cReader> | undefined;

  constructor(format?: Template) {
    this.#format = format;
  }

  read(line: string, wrappers = 0): Line {
    if (wrappers > MAX_WRAPPERS) return "unreadable";
    if (!line) return "not-a-request";
    if (line[0] === "{") return this.#format?.read(line) ?? this.#readJson(line, wrappers);
    if (!this.#format && !this.#readColumns && STARTS_WITH_CLIENT.test(line)) return readCombined(line);

    const exact = this.#format ? this.#format.read(line) : this.#readKnownText(line);
    if (exact) return exact;
    const inner = this.#afterPrefix(line);
    if (inner !== undefined) return this.read(inner.trim(), wrappers + 1);
    if (Object.values(SERVER_MESSAGES).some((message) => message.test(line))) return "not-a-request";
    // Whatever else stands before a JSON object, such as the first columns of Caddy's console format.
    const object = line.endsWith("}") ? line.indexOf('{"') : -1;
    if (object > 0 && line.indexOf('"') > object) return this.read(line.slice(object), wrappers + 1);
    return this.#format ? "unreadable" : readCombined(line);
  }

  #readKnownText(line: string): Line | undefined {
    if (W3C_DIRECTIVE.test(line)) {
      if (line.startsWith("#Fields:")) this.#readColumns = w3cReader(line);
      return "not-a-request";
    }
    let read = this.#readColumns?.(line);
    for (const template of KNOWN_TEMPLATES) read ??= template.read(line);
    return read;
  }

  #readJson(line: string, wrappers: number): Line {
    const skimmed = this.#json.skim(line);
    if (skimmed) return skimmed;
    const record = parseRecord(line);
    if (!record) return "unreadable";
    const read = this.#format ? undefined : this.#json.read(record);
    if (typeof read === "object" || read === "not-a-request") return read;
    const inner = this.#inRecord(record);
    if (inner !== undefined) return this.read(inner.trim(), wrappers + 1);
    return read ?? ("level" in record && "msg" in record ? "not-a-request" : "unreadable");
  }

  #afterPrefix(line: string): string | undefined {
    const prefix = PREFIX.exec(line);
    if (!prefix) return undefined;
    const rest = line.slice(prefix[0].length);
    const { stream, piece } = prefix.groups ?? {};
    return piece ? this.#join(stream, rest, piece === "F") : rest;
  }

  #inRecord(record: JsonRecord): string | undefined {
    const text = WRAPPER_KEYS.map((key) => record[key]).find((value) => typeof value === "string");
    if (text === undefined) return undefined;
    const isCut = !text.endsWith("\n") && Buffer.byteLength(text) === DOCKER_PIECE;
    return this.#join(record.stream, text, !isCut);
  }

  /** Gives "" for a line that is yet to end. */
  #join(streamName: unknown, piece: string, isLast: boolean): string {
    const stream = streamName === "stderr" ? "stderr" : "stdout";
    const text = this.#unfinished[stream] + piece;
    this.#unfinished[stream] = isLast ? "" : text.slice(0, MAX_LINE_LENGTH);
    return isLast ? text : "";
  }
}
