// Runs each page's code blocks in order, in a folder of its own, with example.com standing for a real gate.
//
//   ```console           Each line after "$ " is run, and the lines below it are all that it prints. "…" stands for
//                        any text. A command must succeed, unless it ends in "# fails".
//   ```json saved        The policy is saved, as the dashboard would.
//   ```LANG file=NAME    The block is written to that file.
//   ```json equals=NAME  That file must hold the same.
//   ```nginx checked     nginx must accept it in its http block.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { sampleSite } from "../../demo/site.ts";
import { lint } from "../../src/analysis/lint/lint.ts";
import { CompiledPolicy } from "../../src/core/policy/compile.ts";
import { readPolicyText } from "../../src/core/policy/input/policy-text.ts";
import { folderWith, runProgram } from "../support/cli.ts";
import { CURL, NGINX, nginxCheck, nginxConf } from "../support/firewalls.ts";
import { dashboardOf } from "../support/forms.ts";
import { answer, STRANGER, sharedGate, TOKEN } from "../support/gate.ts";
import { blocksOf, filesMatching, PAGES, read } from "./manual.ts";

const SITEMAP = ["/", "/essays/tides", "/reports/q3.pdf", "/reports/public/annual.pdf"];

function site(request, response) {
  if (request.url === "/guide.pdf")
    return answer(200, { "content-type": "application/pdf" })(request, response);
  if (request.url !== "/sitemap.xml") return sampleSite(request, response);
  response.end(
    `<urlset>${SITEMAP.map((path) => `<url><loc>${gate.url.origin}${path}</loc></url>`).join("")}</urlset>`,
  );
}

const gate = await sharedGate({ site, variables: { ORIGIN: "https://origin.example" } });

/** Cloudflare would add the visitor's address, and npx would find the command in the reader's project. */
const SHELL_SET_UP = `exec 2>&1
  curl() { command curl --noproxy '*' -H 'CF-Connecting-IP: ${STRANGER}' "$@"; }
  npx() { shift; "$NODE" --import "$ROOT/test/support/divert-fetch.js" "$ROOT/dist/cli.js" "$@"; }`;

class Reader {
  folder = folderWith({ ".gitconfig": "[user]\nname = Reader\nemail = reader@example.com\n" });
  #exports = [];

  async follow({ language, use, file, text }) {
    if (use === "saved") expect((await gate.put(text)).status).toBe(200);
    else if (use === "file") writeFileSync(join(this.folder, file), text);
    else if (use === "equals")
      expect(JSON.parse(readFileSync(join(this.folder, file), "utf8"))).toEqual(JSON.parse(text));
    else if (use === "checked") await this.#checkWithNginx(text);
    else if (use) throw new Error(`"${use}" is not a use of a code block.`);
    else if (language === "console") for (const step of text.split(/^\$ /m).slice(1)) await this.#type(step);
  }

  run(command) {
    const script = [SHELL_SET_UP, ...this.#exports, command]
      .join("\n")
      .replaceAll("https://example.com", gate.url.origin)
      .replaceAll("your-admin-token", TOKEN);
    const env = {
      ROOT,
      NODE: process.execPath,
      OUTSIDE: `127.0.0.1:${gate.outside.server.address().port}`,
      GIT_CONFIG_GLOBAL: join(this.folder, ".gitconfig"),
      CRAWLGATE_URL: "",
      CRAWLGATE_TOKEN: "",
    };
    return runProgram("bash", ["-c", script], { cwd: this.folder, env });
  }

  async #type(step) {
    const [command, ...shown] = step.trimEnd().split("\n");
    if (command.startsWith("export ")) return void this.#exports.push(command);
    const { code, stdout } = await this.run(command);
    // Header names come in any case.
    const pattern = new RegExp(`^${shown.join("\n").split("…").map(RegExp.escape).join(".*")}$`, "is");
    expect(stdout.replaceAll("\r", "").trimEnd(), command).toMatch(pattern);
    expect(code, command).toBe(command.endsWith("# fails") ? 1 : 0);
  }

  async #checkWithNginx(text) {
    writeFileSync(join(this.folder, "nginx.conf"), nginxConf(text));
    expect(await runProgram(NGINX, nginxCheck(this.folder))).toMatchObject({ code: 0, stderr: "" });
  }
}

const hasExample = (page) => blocksOf(page).some(({ language }) => language === "console");

test("every guide has an example that is run", () => {
  expect(filesMatching("docs/guides/*.md").filter((page) => !hasExample(page))).toEqual([]);
});

test.for(PAGES.filter(hasExample))("the examples in %s do what it says", async (page, { skip }) => {
  const blocks = blocksOf(page);
  skip(!CURL || (!NGINX && blocks.some(({ use }) => use === "checked")), "It needs curl, and perhaps nginx.");
  // A push may replace an earlier push, as it may the policy of a new gate.
  const body = JSON.stringify({ version: 1 });
  await gate.api("/policy?via=push", { method: "PUT", headers: { "if-match": "*" }, body });
  const reader = new Reader();
  await reader.run("git init");
  for (const block of blocks) await reader.follow(block);
});

test("the worked example of how rules combine is what the gate sends", async () => {
  const [, example] = read("docs/policy.md").split("## How rules combine");
  await gate.put(/```json\n(.*?)```/s.exec(example)[1]);
  const rows = [...example.matchAll(/^\| `([\w.]*example\.com)(\S*)` \| (?:`(.*?)`|nothing) \|/gm)];
  expect(rows).toHaveLength(5);
  for (const [row, host, path, directives] of rows)
    expect((await gate.send(path, { host })).headers["x-robots-tag"], row).toBe(directives);
});

test("the PDF guide's steps in the dashboard save the policy that it shows", async () => {
  const open = dashboardOf(gate);
  await gate.save([]);
  await (await open("/rules/new?preset=pdfs")).press("Save rule");
  await (await open("/rules/new")).press("Save rule", { directives: "all", path: "/reports/public/" });
  const [shown] = blocksOf("docs/guides/pdfs-out-of-search.md");
  expect((await gate.api("/policy")).json).toEqual(JSON.parse(shown.text));
});

test("the members' guide's steps in the dashboard save the policies that it shows, each in one revision", async () => {
  const shown = blocksOf("docs/guides/members-section.md").filter(({ use }) => use === "saved");
  for (const [index, typed] of [{ path: "/members/" }, { header: "X-Paywall: 1" }].entries()) {
    const revision = await gate.save([]);
    await (await dashboardOf(gate)("/rules/new?preset=members")).press("Save rule", typed);
    const { json, headers } = await gate.api("/policy");
    expect([json, headers.etag]).toEqual([JSON.parse(shown[index].text), `"${revision + 1}"`]);
  }
});

test("every policy is valid, and lints without a warning unless the page shows it being refused", () => {
  const policies = PAGES.flatMap((page) =>
    blocksOf(page).filter(
      ({ language }, index, blocks) => language === "json" && !blocks[index + 1]?.text.includes("\nerror: "),
    ),
  );
  expect(policies.length).toBeGreaterThan(10);
  for (const { text } of policies) {
    const { policy, issues } = readPolicyText(text);
    expect(issues, text).toBeUndefined();
    const findings = lint(new CompiledPolicy(policy), [{ host: "example.com", bytes: new Uint8Array() }]);
    expect(findings.filter(({ severity }) => severity !== "note")).toEqual([]);
  }
});
