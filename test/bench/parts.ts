import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ipRestriction } from "hono/ip-restriction";
import { isbot } from "isbot";
import LongestPrefixMatch from "longest-prefix-match";
import robotsParser from "robots-parser";
import { parseAddress } from "../../src/core/address.ts";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { PrefixSet } from "../../src/core/prefix.ts";
import { askRobots } from "../../src/core/robots/match.ts";
import { parseRobots } from "../../src/core/robots/parse.ts";
import { targetOf } from "../../src/core/robots/pattern.ts";
import { parseFeed } from "../../src/gate/feeds/download.ts";
import { longInputs, PARSERS } from "../support/hostile-input.ts";
import { seeded } from "../support/random.ts";
import { DATA, dataFile, dataLines, dataRecords, hasData } from "../support/shared-data.ts";
import { interleaved, median, ratio, report } from "./figures.ts";

/** Times `run` over all the items, in ns an item. It counts the hits, so that no work can be optimised away. */
function timed(items, run, repeats = 1) {
  const measure = () => {
    const start = process.hrtime.bigint();
    measure.hits = 0;
    for (let n = 0; n < repeats; n++) for (const item of items) if (run(item)) measure.hits++;
    return Number(process.hrtime.bigint() - start) / items.length / repeats;
  };
  return measure;
}

async function race(work, ours, rivals, unit = ["ns", 1]) {
  await interleaved(3, { ours, ...rivals });
  const times = await interleaved(15, { ours, ...rivals });
  const [name, per] = unit;
  for (const rival of Object.keys(rivals)) {
    const each = [times.ours, times[rival]]
      .map((values) => `${(median(values) / per).toFixed(0)} ${name}`)
      .join(" against ");
    report(`${work}, times faster than ${rival}`, `${ratio(times[rival], times.ours)}, ${each}`);
  }
}

async function benchAddresses() {
  const { prefixes } = parseFeed(dataFile("feeds/google-common.json").toString());
  const random = seeded(1);
  const inside = () =>
    random
      .pick(prefixes)
      .replace(/::\/\d+$/, `::${random.below(0xffff).toString(16)}`)
      .replace(/\/\d+$/, "");
  const outside = () =>
    random.chance(0.5)
      ? `198.${random.below(256)}.${random.below(256)}.7`
      : `2001:db8:${random.below(9999)}::${random.below(9999)}`;
  // Through JSON, so that each is a flat string, as a header's value is.
  const addresses = JSON.parse(
    JSON.stringify(Array.from({ length: 2000 }, (_, n) => (n % 2 ? inside() : outside()))),
  );

  const set = new PrefixSet(prefixes);
  const trie = new LongestPrefixMatch();
  for (const prefix of prefixes) trie.addPrefix(prefix, { prefix });
  const middleware = ipRestriction(
    ({ address }) => address,
    { allowList: prefixes },
    () => {},
  );
  const honoAllows = (address) => {
    let isAllowed = false;
    middleware({ address }, () => {
      isAllowed = true;
    });
    return isAllowed;
  };
  const ours = timed(addresses, (address) => set.find(parseAddress(address)), 20);
  const rivals = {
    "hono/ip-restriction": timed(addresses, honoAllows),
    "longest-prefix-match": timed(
      addresses,
      (address) => trie.getMatch(`${address}/${address.includes(":") ? 128 : 32}`).length,
    ),
  };
  await race("address look-up", ours, rivals);
  if (Object.values(rivals).some(({ hits }) => hits !== ours.hits / 20))
    throw new Error("The look-ups disagree.");
}

async function benchRobots() {
  const questions = Map.groupBy(dataRecords("robots/real-expected.jsonl"), ({ file }) => file);
  const files = readdirSync(join(DATA, "robots/real"))
    .filter((name) => name.endsWith(".txt"))
    .map((name) => ({ bytes: dataFile(`robots/real/${name}`), asked: questions.get(`real/${name}`) ?? [] }));
  const ours = ({ bytes, asked }) => {
    const file = parseRobots(bytes, Number.POSITIVE_INFINITY);
    return asked.filter(
      ({ url, useragent }) =>
        askRobots(file, { id: useragent.toLowerCase() }, targetOf(new URL(url))).isAllowed,
    ).length;
  };
  const theirs = ({ bytes, asked }) => {
    const file = robotsParser("https://example.com/robots.txt", bytes.toString());
    return asked.filter(({ url, useragent }) => file.isAllowed(url, useragent)).length;
  };
  await race("robots.txt parse and match", timed(files, ours), { "robots-parser": timed(files, theirs) }, [
    "µs a file",
    1000,
  ]);
}

/** Single parts against the libraries that do the same, in Node, and each parser's slowest hostile input. */
export async function benchParts() {
  if (hasData) {
    await benchAddresses();
    const browsers = JSON.parse(JSON.stringify(dataLines("user-agents/browsers.txt")));
    await race("reading a claim", timed(browsers, BUILT_IN.readClaim, 5), {
      isbot: timed(browsers, isbot, 5),
    });
    await benchRobots();
  } else {
    report("the comparisons with other libraries", "skipped: they need the real data in CRAWLGATE_DATA");
  }
  for (const [name, parser] of Object.entries(PARSERS)) {
    const times = [...longInputs(parser)].map((input) => Math.min(...[1, 2].map(timed([input], parser.run))));
    report(
      `the slowest hostile input of ${parser.size / 1000} KB: ${name}`,
      `${(Math.max(...times) / 1e6).toFixed(1)} ms`,
    );
  }
}
