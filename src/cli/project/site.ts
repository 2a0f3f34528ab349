import { existsSync, statSync } from "node:fs";
import { basename, relative, resolve, sep } from "node:path";
import { quote } from "../../core/words.ts";
import { EXIT, Failure, isInside } from "../command.ts";

/** What differs in a new project by where its site is. */
export type ProjectSite = Readonly<{
  workerName: string;
  /** The table of wrangler.toml that binds the site. */
  binding: string;
  /** Where `npm run build` writes. */
  buildFolder: string;
  /** What to do after the first deploy. */
  advice: readonly string[];
}>;

export function serverSite(project: string): ProjectSite {
  return {
    workerName: workerNameFor(project),
    binding: "",
    buildFolder: "dist",
    advice: [],
  };
}

/** `typed` is read from the current folder. If it is not there, it is a folder to come inside the project. */
export function assetsSite(project: string, typed: string): ProjectSite {
  const folder = existsSync(typed) || isInside(typed, project) ? resolve(typed) : resolve(project, typed);
  const stats = existsSync(folder) ? statSync(folder) : undefined;
  if (stats && !stats.isDirectory())
    throw new Failure(`--assets: ${typed} is a file. Give the folder that holds the site.`, EXIT.usage);
  if (isInside(project, folder))
    throw new Failure(
      `--assets: everything in ${folder} would be published, the project's own files and secrets too. Keep the site in a folder of its own.`,
      EXIT.usage,
    );
  return {
    workerName: workerNameFor(project),
    binding: `
[assets]
directory = ${JSON.stringify(relative(project, folder).replaceAll(sep, "/"))}
binding = "ASSETS"
# Without this, Cloudflare serves the files itself and crawlgate never sees the request.
run_worker_first = true
`,
    // The site is often in dist, where the Worker's script would be published with it.
    buildFolder: ".wrangler/build",
    advice: [
      ...(stats ? [] : [`${folder} does not exist yet. Put the site there before you deploy.`]),
      "The site is served at the workers.dev URL, with the dashboard at /_crawlgate/. For your own host name, add a",
      "Custom Domain in Cloudflare's dashboard. Every request for a file runs the Worker, and so counts toward the",
      "free plan's 100,000 a day. Past that, the site answers 429 until midnight UTC.",
    ],
  };
}

export function serviceSite(project: string, service: string): ProjectSite {
  if (!/^[a-z\d_][a-z\d_-]*$/.test(service))
    throw new Failure(
      `--service: ${quote(service)} is not a Worker's name. Give the name in that Worker's wrangler file, such as my-site.`,
      EXIT.usage,
    );
  const name = workerNameFor(project);
  return {
    // A deploy under the site's own name would replace the site.
    workerName: name === service ? `${name}-gate` : name,
    binding: `
[[services]]
binding = "ORIGIN_SERVICE"
service = "${service}"
`,
    buildFolder: "dist",
    advice: [
      `${service} has to be deployed first. Then move its Routes and Custom Domains to this Worker in Cloudflare's`,
      "dashboard, and turn off its workers.dev address, since a request that goes there skips crawlgate.",
    ],
  };
}

function workerNameFor(project: string): string {
  return (
    basename(resolve(project))
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .slice(0, 54)
      .replace(/^-|-$/g, "") || "crawlgate"
  );
}
