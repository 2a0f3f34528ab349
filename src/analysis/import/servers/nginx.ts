import { remember } from "../../../core/collections.ts";
import { readHost } from "../../../core/policy/input/values.ts";
import { quote } from "../../../core/words.ts";
import {
  type ConfigText,
  type Configuration,
  type HeaderLine,
  isRobotsHeader,
  nameOfPlace,
  type Site,
  type Skipped,
  skip,
  Unreadable,
} from "../site.ts";
import { type Block, named, readBlock } from "./nginx-location.ts";
import { isUnreadInclude, NginxSite } from "./nginx-site.ts";
import { type Directive, descendants, parseNginx } from "./nginx-syntax.ts";

/** Names that say nothing of the host under which the public knows the site. */
const PLACEHOLDER_NAME = /^(?:_|localhost|[\d.]+|)$/;

/** Reads a whole `nginx.conf`, files of `server` blocks, or a snippet from inside one. */
export function readNginx(files: readonly ConfigText[]): Configuration {
  const top = parseNginx(files);
  const inHttp = top.flatMap((directive) =>
    directive.name === "http" ? (directive.block ?? []) : directive,
  );
  const skipped: Skipped[] = [];
  const lines = readHeaderLines(descendants(inHttp), skipped);
  const http = readBlock(inHttp);
  const servers = named(inHttp, "server");
  const [stray] = named(inHttp, "location");
  if (stray && servers.length > 0)
    throw new Unreadable(stray, "This location is in no server block, and none of the files includes it.");

  const sites = new Map<string | undefined, Site>();
  if (servers.length === 0) sites.set(undefined, new NginxSite(readBlock(inHttp, readBlock([])), lines));
  const siteOf = (server: Directive): Site => new NginxSite(readBlock(server.block ?? [], http), lines);
  for (const [host, rivals] of serversByHost(servers, http, skipped)) {
    const [server, ...others] = prefer(prefer(rivals, servesPages), servesHttps);
    if (server)
      sites.set(
        host,
        others.reduce((site, other) => orElse(site, siteOf(other), other), siteOf(server)),
      );
  }
  return { sites, lines: [...lines.values()], skipped };
}

function readHeaderLines(directives: readonly Directive[], skipped: Skipped[]): Map<Directive, HeaderLine> {
  const lines = new Map<Directive, HeaderLine>();
  const mentionsHeader = ({ args }: Directive): boolean => args.some((arg) => /^x-robots-tag\b/i.test(arg));
  const overriding = directives.find(
    (each) =>
      each.name === "add_header_inherit" ||
      (/^more_(?:set|clear)_headers$/.test(each.name) && mentionsHeader(each)),
  );
  for (const directive of directives) {
    const { file, line, name, args } = directive;
    const [header, value = "", flag = "always", extra] = args;
    if (isUnreadInclude(directive))
      skipped.push(
        skip(directive, `${quote(args.join(" "))} was not given, so whatever it holds is not imported.`),
      );
    if (!mentionsHeader(directive)) continue;
    if (name === "add_header" && (args.length < 2 || flag !== "always" || extra !== undefined))
      throw new Unreadable(
        directive,
        'add_header takes a name and one value, and ends in ";". Put quotation marks around a value that has spaces.',
      );
    if (name !== "add_header" || !isRobotsHeader(header))
      skipped.push(
        skip(directive, `Only "add_header X-Robots-Tag" is read, and this is ${quote(`${name} ${header}`)}.`),
      );
    else if (value.includes("$"))
      skipped.push(skip(directive, `Its value, ${quote(value)}, depends on a variable.`));
    else if (overriding)
      skipped.push(
        skip(directive, `The ${overriding.name} on ${nameOfPlace(overriding)} can change where it is sent.`),
      );
    else lines.set(directive, { file, line, value });
  }
  return lines;
}

/**
 * A server with names stands for those alone, even if it is the default one: the files may be a staging host's,
 * and a rule with no host would take the real site out of search.
 */
function serversByHost(
  servers: readonly Directive[],
  http: Block,
  skipped: Skipped[],
): Map<string | undefined, Directive[]> {
  const byHost = new Map<string | undefined, Directive[]>();
  const nameless: Directive[] = [];
  let areAllHostsKnown = !http.directives.some(isUnreadInclude);
  for (const server of servers) {
    const names = named(server.block, "server_name").flatMap((directive) =>
      directive.args.filter((name) => !PLACEHOLDER_NAME.test(name)).map((name) => ({ name, directive })),
    );
    if (names.length === 0) nameless.push(server);
    for (const { name, directive } of names) {
      const hosts = (name.startsWith(".") ? [name.slice(1), `*${name}`] : [name]).map(readHost);
      for (const host of hosts) {
        if (typeof host === "string") remember(byHost, host, () => []).push(server);
        else {
          areAllHostsKnown = false;
          skipped.push(
            skip(
              directive,
              `A rule's host is one name or *.example.com, so none is made for ${quote(name)}.`,
            ),
          );
        }
      }
    }
  }
  const isDefault = (server: Directive): boolean => listensWith(server, /^default(?:_server)?$/);
  const defaults = servers.some(isDefault) ? servers.filter(isDefault) : servers.slice(0, 1);
  if (areAllHostsKnown && nameless.some((server) => defaults.includes(server)))
    byHost.set(undefined, nameless);
  else {
    const reason =
      "This server block names no host, and the files do not show which hosts it answers. Give it a server_name.";
    skipped.push(...nameless.filter(servesPages).map((server) => skip(server, reason)));
  }
  return byHost;
}

/** Two servers have the same name, on different ports or addresses. */
function orElse(site: Site, other: Site, place: Directive): Site {
  const reason = `The server block on ${nameOfPlace(place)} shares a host with another, and they send different headers.`;
  return {
    selectors: [...site.selectors, ...other.selectors],
    indexFiles: site.indexFiles,
    answer(path, matches) {
      const [own, theirs] = [site.answer(path, matches), other.answer(path, matches)];
      if (!own || !theirs) return own ?? theirs;
      return {
        ...own,
        alternatives: [...own.alternatives, ...theirs.alternatives, { sent: theirs.sent, reason }],
      };
    },
  };
}

function prefer(servers: readonly Directive[], test: (server: Directive) => boolean): readonly Directive[] {
  return servers.some(test) ? servers.filter(test) : servers;
}

/** As opposed to one that only redirects or refuses. */
function servesPages({ block }: Directive): boolean {
  return named(block, "return").every(({ args: [status = ""] }) => status.startsWith("2"));
}

function servesHttps(server: Directive): boolean {
  return listensWith(server, /^ssl$/);
}

function listensWith({ block }: Directive, parameter: RegExp): boolean {
  return named(block, "listen").some(({ args }) => args.some((arg) => parameter.test(arg)));
}
