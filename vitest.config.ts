import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";

/** These drive workerd, a browser or the command from outside, or need Node's modules. The rest run inside workerd. */
const IN_NODE = ["test/{e2e,browser,cli,conformance,docs}/**/*.test.ts", "test/**/*.node.test.ts"];

export default defineConfig({
  test: {
    projects: [
      {
        plugins: [
          cloudflareTest({
            miniflare: {
              compatibilityDate: "2026-12-01",
              kvNamespaces: ["KV"],
              // workerd does not inherit the environment, and fills `process.env` from these.
              bindings: { CRAWLGATE_FULL: process.env.CRAWLGATE_FULL ?? "" },
            },
          }),
        ],
        test: {
          name: "workerd",
          isolate: false,
          include: ["test/**/*.test.ts"],
          exclude: IN_NODE,
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: "node",
          isolate: false,
          include: IN_NODE,
          globalSetup: "test/support/build.ts",
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 30_000, interval: 20 } },
        },
      },
    ],
    // Many tests spend their time waiting, for a time limit or a browser.
    maxWorkers: 3,
  },
});
