import { evaluate } from "../../src/core/engine.ts";
import { CompiledPolicy } from "../../src/core/policy/compile.ts";
import { bytesOf, merge } from "../support/policy.ts";
import { BAD_BOTS, COMMON_RULES, repeated, SHOP, wildcardFile } from "../support/robots-files.ts";
import { report } from "./figures.ts";
import { robotsOf } from "./world.ts";

const PAGE = { status: 200, headers: new Headers({ "content-type": "text/html" }) };

/** The best of 25 times of `run` in ms, each on something new from `prepare`, so that nothing is remembered. */
function bestTime(prepare, run) {
  const times = Array.from({ length: 25 }, () => {
    const prepared = prepare();
    const start = performance.now();
    run(prepared);
    return performance.now() - start;
  });
  return Math.min(...times);
}

const compiled = (rules, more) => new CompiledPolicy({ version: 1, rules, ...more });

/** What the rule at each path `/*pN=` says. Exceptions have shorter paths, so that none ends the search early. */
const KINDS = {
  noindex: () => ({ directives: ["noindex"] }),
  "noindex and all": (isLong) => ({ directives: [isLong ? "noindex" : "all"] }),
  "max-snippet values": (isLong, n) => ({ directives: [`max-snippet:${isLong ? n : 10_000 + n}`] }),
  "block and allow": (isLong) => ({ crawlers: ["search"], access: isLong ? "block" : "allow" }),
  "AI opt-outs and exceptions": (isLong) => ({ aiTraining: !isLong, aiAnswers: !isLong }),
};

function benchLongUrls() {
  for (const [kind, settingsOf] of Object.entries(KINDS)) {
    const policyOf = (count) =>
      compiled(
        Array.from({ length: count }, (_, n) => ({
          path: `/*p${n}=${n % 2 ? "****" : ""}`,
          ...settingsOf(n % 2, n),
        })),
      );
    const urls = {
      "matches every rule": (count) => `/?${repeated(count, (n) => `p${n}=`)}`,
      "has 16 KB": () => `/?${"p1".repeat(8000)}`,
    };
    for (const [name, targetOf] of Object.entries(urls)) {
      const times = [200, 2000].map((count) => {
        const location = { host: "site.example", target: targetOf(count) };
        return bestTime(
          () => policyOf(count),
          (policy) => {
            const outcome = evaluate(policy, location);
            return [outcome.ruleThatBlocks("googlebot"), outcome.marksOn(PAGE)];
          },
        );
      });
      report(
        `a URL that ${name}: ${kind}`,
        `${times[0].toFixed(1)} ms at 200 rules, ${times[1].toFixed(1)} ms at 2,000`,
      );
    }
  }
}

function benchMerges() {
  const paths = (count) => Array.from({ length: count }, (_, n) => `/section-${n}/`);
  const own = Array.from({ length: 200 }, (_, n) => ({ token: `Own${n}`, purpose: "ai-training" }));
  const MERGES = {
    "a shop's 12 wildcards": [SHOP, COMMON_RULES],
    "50 KB of plain lines": [robotsOf(50_000), COMMON_RULES],
    "the same, with 200 own crawlers and signals": [
      robotsOf(50_000),
      COMMON_RULES,
      { customCrawlers: own, signals: ["content-signal", "content-usage"] },
    ],
    "25 KB of wildcards": [wildcardFile(1, 25_000), COMMON_RULES],
    "250 KB of wildcards": [wildcardFile(1, 250_000), COMMON_RULES],
    "650 closed groups and 200 paths": [BAD_BOTS, [{ path: paths(200), access: "disallow" }]],
    "a policy that cannot fit": [
      robotsOf(400_000),
      [
        { aiTraining: false },
        ...own.map(({ token }, n) => ({
          path: `/${n}`,
          crawlers: [token.toLowerCase()],
          access: "disallow",
        })),
      ],
      { customCrawlers: own.map(({ token }) => ({ token, purpose: "seo" })) },
    ],
  };
  for (const [name, [text, rules, more]] of Object.entries(MERGES)) {
    const site = bytesOf(text);
    const { bytes, losses } = merge(site, compiled(rules, more));
    const time = bestTime(
      () => compiled(rules, more),
      (policy) => merge(site, policy),
    );
    report(
      `merging ${name}`,
      `${time.toFixed(1)} ms, ${site.length} to ${bytes.length} bytes, ${losses.length} losses`,
    );
  }
}

/** What a stranger's URL and a site's robots.txt can cost, in Node once the code is warm. */
export function benchRobots() {
  benchLongUrls();
  benchMerges();
}
