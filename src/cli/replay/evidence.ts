import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { BoundedMap, remember } from "../../core/collections.ts";
import { afterDownload, type FeedCopy } from "../../core/feeds/copy.ts";
import type { Platform } from "../../core/platform.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { checkDns } from "../../core/verify/dns-check.ts";
import type { EvidenceSources } from "../../core/verify/verify.ts";
import { createResolver, type Resolver } from "../../gate/dns.ts";
import { type Download, downloadFeed, parseFeed } from "../../gate/feeds/download.ts";
import { fileFailure } from "../command.ts";

export interface Sources {
  /** A folder of `{feed}.json` files to read in place of the operators' own. */
  readonly feedFolder: string | undefined;
  readonly useDns: boolean;
}

/** The evidence for a replay. Each feed is loaded when a claim first needs it, and failures go to `warn`. */
export function createEvidenceSources(
  policy: CompiledPolicy,
  { feedFolder, useDns }: Sources,
  platform: Platform,
  warn: (text: string) => void,
): EvidenceSources {
  const startedAt = platform.now();
  const feeds = new Map<string, Promise<FeedCopy>>();
  const load = async (id: string): Promise<FeedCopy> => {
    const source = policy.catalogue.feeds.get(id);
    const url = source?.url ?? "";
    const download =
      feedFolder === undefined
        ? await downloadFeed(url, platform.fetch, source)
        : await readFeedFile(join(feedFolder, `${id}.json`), source?.token);
    if ("error" in download) warn(`The ${id} feed is missing, so it cannot prove a fake: ${download.error}.`);
    return afterDownload(undefined, url, download, startedAt);
  };
  const resolve = askingOnce(createResolver(platform.fetch));
  return {
    feed: (id) => remember(feeds, id, () => load(id)),
    dns: useDns ? (address, hosts) => checkDns(address, hosts, resolve) : undefined,
    trustedIps: policy.source.trustedIps,
    now: () => startedAt,
  };
}

function readFeedFile(file: string, token: string | undefined): Promise<Download> {
  return readFile(file).then(
    (bytes) => parseFeed(new TextDecoder().decode(bytes), { token }),
    (error: unknown) => ({ error: fileFailure(file, error).message }),
  );
}

/** One address may claim several crawlers, and is still looked up once. */
function askingOnce(resolve: Resolver): Resolver {
  const answers = new BoundedMap<string, Promise<readonly string[]>>(200_000);
  return (name, type, signal) => remember(answers, `${type} ${name}`, () => resolve(name, type, signal));
}
