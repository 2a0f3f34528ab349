import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type Server,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { parseAddress, reverseName } from "../src/core/address.ts";
import { BUILT_IN, sourcesOf } from "../src/core/crawlers/catalogue.ts";

const RESOLVERS = ["cloudflare-dns.com", "dns.google"];
const RECORD_TYPES: Record<string, number> = { A: 1, PTR: 12, AAAA: 28 };

/** Addresses that the operators' own pages and feeds have given. Every other feed lists one for documentation. */
export const SAMPLE_FEEDS: Readonly<Record<string, readonly string[]>> = {
  applebot: ["17.166.20.0/24", "17.241.208.160/27"],
  "google-common": ["66.249.66.0/27", "2001:4860:4801:2::/64"],
  "google-special": ["66.249.90.0/27"],
  bingbot: ["40.77.167.0/24"],
  gptbot: ["192.0.2.16/28"],
  "oai-searchbot": ["192.0.2.32/28"],
  anthropic: ["216.73.216.0/22"],
  ahrefs: ["5.39.1.224/27"],
};

/** The world outside the Worker, on loopback: the feeds, the key directories, both resolvers, and for any other host the site. */
export class Outside {
  /** By feed id. */
  readonly feeds = new Map(Object.entries(SAMPLE_FEEDS));
  /** Public JWKs, by the id of their directory. */
  readonly keys = new Map<string, readonly object[]>();
  /** By name and type, as in `example.com A`. */
  readonly records = new Map<string, string[]>();
  /** Answers in place of the usual ones, by host or by feed id. */
  readonly overrides = new Map<string, RequestListener>();
  /** How many requests each host or feed id has had. */
  readonly hits = new Map<string, number>();
  readonly server: Server = createServer({ maxHeaderSize: 128 * 1024 }, (request, response) =>
    this.#answer(request, response),
  );
  site: RequestListener;

  constructor(site: RequestListener) {
    this.site = site;
    this.name("17.58.101.179", "17-58-101-179.applebot.apple.com");
  }

  /** Gives an address a reverse DNS name, which resolves to `resolvesTo`. */
  name(address: string, name: string, resolvesTo: string[] = [address]): void {
    const key = `${reverseName(parseAddress(address) ?? [])} PTR`;
    this.records.set(key, [...(this.records.get(key) ?? []), `${name}.`]);
    this.records.set(`${name.toLowerCase()} ${address.includes(":") ? "AAAA" : "A"}`, resolvesTo);
  }

  /** Starts listening, and gives its `host:port`. */
  async listen(): Promise<string> {
    this.server.keepAliveTimeout = 0;
    await new Promise<void>((resolve) => this.server.listen(0, "127.0.0.1", resolve));
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.closeAllConnections();
    this.server.close();
  }

  #answer(request: IncomingMessage, response: ServerResponse): void {
    const host = request.headers.host ?? "";
    const source = sourcesOf(BUILT_IN).find(({ url }) => url === `https://${host}${request.url}`);
    const feed = source?.id;
    this.hits.set(feed ?? host, (this.hits.get(feed ?? host) ?? 0) + 1);
    const override = this.overrides.get(feed ?? host);
    if (override) override(request, response);
    else if (source?.holdsKeys) response.end(JSON.stringify({ keys: this.keys.get(source.id) ?? [] }));
    else if (feed) response.end(feedText(this.feeds.get(feed) ?? ["192.0.2.0/28"]));
    else if (RESOLVERS.includes(host)) this.resolve(request, response);
    else this.site(request, response);
  }

  resolve(request: IncomingMessage, response: ServerResponse): void {
    const { name = "", type = "" } = Object.fromEntries(new URLSearchParams(request.url?.split("?")[1]));
    const Answer = (this.records.get(`${name} ${type}`) ?? []).map((data) => ({
      name,
      type: RECORD_TYPES[type],
      TTL: 300,
      data,
    }));
    response.end(JSON.stringify(Answer.length ? { Status: 0, Answer } : { Status: 3 }));
  }
}

export function feedText(prefixes: readonly string[]): string {
  const entries = prefixes.map((prefix) =>
    prefix.includes(":") ? { ipv6Prefix: prefix } : { ipv4Prefix: prefix },
  );
  return JSON.stringify({ creationTime: "2026-09-15T10:00:00.000000", prefixes: entries });
}
