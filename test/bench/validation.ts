import { readPolicyText } from "../../src/core/policy/input/policy-text.ts";
import { interleaved, median, report } from "./figures.ts";

const ENTRIES_IN_A_RULE = 200;
const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const inRules = (make) => (count) => ({
  rules: many(count / ENTRIES_IN_A_RULE, (rule) =>
    make(many(ENTRIES_IN_A_RULE, (entry) => `unknown${rule * ENTRIES_IN_A_RULE + entry}`)),
  ),
});
const asKeys = (words) => Object.fromEntries(words.map((word) => [word, 1]));

/** Policies that are refused, by how many faults they hold. */
const FAULTS = {
  "unknown crawlers": inRules((crawlers) => ({ crawlers, access: "block" })),
  "unknown directives": inRules((directives) => ({ directives })),
  "unknown types": inRules((types) => ({ types, paywalled: true })),
  "unknown keys in rules": inRules(asKeys),
  "unknown keys in one object": (count) => asKeys(many(count, (n) => `unknown${n}`)),
  "regular expressions": (count) => ({
    rules: [{ path: many(count, (n) => `^/(a|b)/${n}`), paywalled: true }],
  }),
};

/** The CPU time that a policy's text takes to refuse. Four times the faults should take at most about four times as long. */
export async function benchValidation() {
  for (const [name, make] of Object.entries(FAULTS)) {
    const [few, lots] = [20_000, 80_000].map((count) => {
      const text = JSON.stringify({ version: 1, ...make(count) });
      return () => {
        const start = process.cpuUsage();
        if (!readPolicyText(text).issues) throw new Error(`A policy with ${name} was accepted.`);
        const { user, system } = process.cpuUsage(start);
        return (user + system) / 1000;
      };
    });
    const times = await interleaved(5, { few, lots });
    report(
      `refusing a policy with 20,000 and 80,000 ${name}`,
      `${median(times.few).toFixed(0)} ms and ${median(times.lots).toFixed(0)} ms of CPU`,
    );
  }
}
