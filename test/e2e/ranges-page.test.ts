import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { DomUtils, parseDocument } from "htmlparser2";
import { describe, expect, onTestFinished, test } from "vitest";
import { PUBLIC_CRAWLERS } from "../../src/console/api/ranges.ts";
import { refreshScript } from "../../src/console/dashboard/pages/ranges.tsx";
import { PURPOSES } from "../../src/core/crawlers/crawler.ts";
import { folderWith, runProgram } from "../support/cli.ts";
import { CURL, NFT, NGINX, nginxCheck, nginxConf } from "../support/firewalls.ts";
import { answer, sharedGate, TOKEN } from "../support/gate.ts";

const gate = await sharedGate();
gate.outside.overrides.set("ccbot", answer(500));
const OLD = "192.0.2.0/24 1;\n";

async function open(query) {
  const { text } = await gate.send(`/_crawlgate/crawlers/ranges${query}`, {
    host: gate.url.host,
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  return (id) => DomUtils.textContent(DomUtils.getElementById(id, parseDocument(text).children));
}

/** Runs a script on a file with `OLD` in it. Its nginx and nft only check files, and note what they were asked. */
async function refresh(script, http = "geo $crawler { include list; }") {
  const folder = folderWith({
    script,
    list: OLD,
    "nginx.conf": nginxConf(http),
    "bin/nginx": `#!/bin/sh\nif [ "$1" = -t ]; then exec ${NGINX} ${nginxCheck("$PWD").join(" ")}; fi\necho "$@" >> bin/asked`,
    "bin/nft": `#!/bin/sh\necho "$1" >> bin/asked\nexec ${NFT} -c "$@"`,
  });
  for (const name of ["nginx", "nft"]) chmodSync(join(folder, "bin", name), 0o755);
  const env = { PATH: `${folder}/bin:${process.env.PATH}`, no_proxy: "*" };
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "");
  const run = async () => ({
    ...(await runProgram("sh", ["script", "list"], { cwd: folder, env })),
    list: read("list"),
    asked: read("bin/asked"),
    leftOver: readdirSync(folder).filter((name) => name.startsWith("list.")),
  });
  return { ...(await run()), again: run };
}

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/`;
}

test("the page builds the URL, and says what the list lacks", async () => {
  const list = (await open("?name=yandexbot&name=googlebot&format=csv&family=v6"))("list");
  expect(list).toContain(`${gate.url.origin}/_crawlgate/ranges/crawlers/googlebot,yandexbot.csv?family=6`);
  expect(list).toContain("no list of their addresses: YandexBot");
  expect((await open(""))("list")).toMatch(/no list of their addresses: .*\d\d Yandex crawlers/);
  expect((await open(""))("list")).toContain("/search.nginx");
  expect((await open("?format=nft"))("list")).toContain("No addresses to list");
  expect((await open("?name=';reboot;'"))("list")).toBe(`"';reboot;'" is neither a crawler nor a purpose.`);
});

test("a purpose with no addresses says why, and does not ask for a tick", async () => {
  const lists = await Promise.all(PURPOSES.map(async (name) => (await open(`?name=${name}`))("list")));
  const empty = lists.filter((list) => list.includes("No addresses to list"));
  expect(empty).not.toEqual([]);
  for (const list of empty) expect(list).toMatch(/no list of their addresses: |Left out in whole/);
  expect(lists.join()).not.toContain("Tick at least one");
});

test.skipIf(!NGINX)(
  "nginx loads the snippets of long selections side by side, each with its own list",
  async () => {
    const four = ["applebot", "bingbot", "duckduckbot", "googlebot"];
    const all = PUBLIC_CRAWLERS.map(({ id }) => id).sort();
    const snippets = [];
    for (const names of [four, [...four, "gptbot"], all, all.slice(0, -1)])
      snippets.push((await open(`?name=${encodeURI(names.join("&name="))}`))("usage"));
    for (const part of [/\$\w+/, /include .*/])
      expect(new Set(snippets.map((snippet) => part.exec(snippet)[0])).size).toBe(4);
    const http = snippets.join("\n").replace(/\/etc\S*;/g, "list;");
    const folder = folderWith({ list: OLD, "nginx.conf": nginxConf(http) });
    expect(await runProgram(NGINX, nginxCheck(folder))).toMatchObject({ code: 0, stderr: "" });
  },
);

describe.skipIf(!CURL)("the page's script", () => {
  test.skipIf(!NGINX)(
    "installs nginx's list and reloads once, with the page's own configuration",
    async () => {
      const textOf = await open("?name=googlebot&format=nginx");
      const first = await refresh(textOf("script"), textOf("usage").replace(/\/etc\S*;/, "list;"));
      expect(first).toMatchObject({
        code: 0,
        list: expect.stringContaining("66.249.66.0/27 1;"),
        asked: "-s reload\n",
        leftOver: [],
      });
      expect(await first.again()).toMatchObject({
        code: 0,
        list: first.list,
        asked: first.asked,
        leftOver: [],
      });
    },
  );

  test.skipIf(!NFT).each([
    ["one crawler", ["googlebot"]],
    ["the longest name", PUBLIC_CRAWLERS.map(({ id }) => id).filter((id) => id.startsWith("google"))],
  ])("loads nftables' sets for %s, which the page's own rules use", async (_, names) => {
    const textOf = await open(`?name=${encodeURI(names.join("&name="))}&format=nft`);
    const { list, ...outcome } = await refresh(textOf("script"));
    expect(outcome).toMatchObject({ code: 0, asked: "-f\n" });
    const conf = `table inet filter { chain input { }; }\n${textOf("usage").replace(/"\/etc.*"/, '"./list"')}\n`;
    expect(await runProgram(NFT, ["-c", "-f", "conf"], { cwd: folderWith({ list, conf }) })).toMatchObject({
      code: 0,
      stderr: "",
    });
  });

  test("keeps the old file when a feed has no copy, and says which", async () => {
    expect(await refresh((await open("?name=ccbot&format=txt"))("script"))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("yet: ccbot"),
      list: OLD,
      leftOver: [],
    });
  });

  const plain = { "content-type": "text/plain" };
  const cutShort = (_, response) =>
    response
      .writeHead(200, { ...plain, "content-length": 99 })
      .write("66.249.66.0/2", () => response.destroy());
  test.for([
    ["a redirect to a sign-in", "txt", answer(302, { ...plain, location: "/sign-in" }), true],
    ["a web page", "txt", answer(200, { "content-type": "text/html" }, "<p>Hello"), true],
    ["a download cut short", "txt", cutShort, true],
    ["a file that nginx refuses", "nginx", answer(200, plain, "Hello"), NGINX],
    ["a file that nft refuses", "nft", answer(200, plain, "Hello"), NFT],
  ])("keeps the old file after %s", async ([, format, handler, canRun], { skip }) => {
    skip(!canRun);
    const { code, asked, ...files } = await refresh(refreshScript(await serve(handler), format, "unused"));
    expect([code > 0, asked.includes("reload"), files]).toMatchObject([
      true,
      false,
      { list: OLD, leftOver: [] },
    ]);
  });
});
