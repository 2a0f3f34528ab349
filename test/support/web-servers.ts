import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { get } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { expect, onTestFinished } from "vitest";
import { folderWith } from "./cli.ts";

const NGINX = "/usr/sbin/nginx";
const APACHE = "/usr/sbin/apache2";
export const [hasNginx, hasApache] = [existsSync(NGINX), existsSync(APACHE)];

/** Files by URL path, as `folderWith` takes them. */
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [join(folder, path), text]));

/** nginx with `http` as that block's content, in which `listen PORT` is filled in. It serves `files`. */
export async function startNginx(http, files, includes = {}) {
  const port = await freePort();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path tmp;`,
  );
  const folder = folderWith({
    ...under("html", files),
    ...includes,
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
      http { access_log off; ${temporary.join(" ")}\n${http.replaceAll("PORT", `127.0.0.1:${port}`)}\n}`,
  });
  return start(NGINX, ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], port);
}

/** Apache serving `files`, the `.htaccess` files among them. */
export async function startApache(files) {
  const port = await freePort();
  const modules = ["mpm_event", "authz_core", "dir", "headers", "rewrite", "setenvif"];
  const folder = folderWith({
    ...under("html", files),
    "httpd.conf": `${modules.map((name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`).join("\n")}
      ServerName localhost
      Listen 127.0.0.1:${port}
      PidFile httpd.pid
      ErrorLog error.log
      DocumentRoot html
      DirectoryIndex index.html index.php
      ${process.getuid() === 0 ? "User #65534\nGroup #65534" : ""}
      <Directory />
        AllowOverride All
      </Directory>`,
  });
  chmodSync(folder, 0o755);
  return start(APACHE, ["-X", "-d", folder, "-f", "httpd.conf"], port);
}

/** Cloudflare's own server of static assets, which reads the `_headers` among the files. */
export async function startAssets(files) {
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      compatibilityDate: "2026-12-01",
      modules: true,
      script: "export default {}",
      cf: false,
      assets: { directory: folderWith(files), assetConfig: { html_handling: "none" } },
    }),
  );
  onTestFinished(() => miniflare.dispose());
  return async (host, target) => {
    const response = await miniflare.dispatchFetch(`https://${host}${target}`);
    await response.arrayBuffer();
    return { status: response.status, tags: [response.headers.get("x-robots-tag") ?? []].flat() };
  };
}

/** Gives a function that asks the server for a URL. */
async function start(program, args, port) {
  const server = spawn(program, args, { stdio: "ignore" });
  onTestFinished(() => void server.kill("SIGKILL"));
  const ask = async (host, path) => {
    const [response] = await once(
      get({ host: "127.0.0.1", port, path, headers: { host }, agent: false }),
      "response",
    );
    response.resume();
    return { status: response.statusCode, tags: response.headersDistinct["x-robots-tag"] ?? [] };
  };
  await expect
    .poll(
      () =>
        server.exitCode ??
        ask("localhost", "/").then(
          () => "up",
          () => "starting",
        ),
    )
    .not.toBe("starting");
  expect(server.exitCode, `${program} refused its configuration`).toBeNull();
  return ask;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
