import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { series } from "../core/words.ts";
import { type Command, EXIT, Failure, fileFailure, textFlag } from "./command.ts";
import { projectFiles } from "./project/files.ts";
import { assetsSite, type ProjectSite, serverSite, serviceSite } from "./project/site.ts";

const DEFAULT_FOLDER = "gate";

export const init: Command = {
  usage: "[DIR] [--assets FOLDER | --service NAME]",
  summary: "Write a small Worker project that is ready to deploy.",
  help: `It never overwrites a file. With neither flag, the Worker stands in front of the site's own server.
With either, DIR may be left out, and is then "${DEFAULT_FOLDER}".

  --assets FOLDER serve the site from this folder of static files
  --service NAME  the site is another Worker of this name, in the same account`,
  options: { assets: { type: "string" }, service: { type: "string" } },
  operands: { least: 0, most: 1 },

  async run([typed], flags) {
    const [assets, service] = [textFlag(flags, "assets"), textFlag(flags, "service")];
    if ((typed ?? assets ?? service) === undefined)
      throw new Failure("Name a folder for the project. Usage: crawlgate init DIR", EXIT.usage);
    const folder = typed ?? DEFAULT_FOLDER;
    const site = siteFor(folder, assets, service);
    const files = await projectFiles(site);
    const taken = Object.keys(files).filter((file) => existsSync(join(folder, file)));
    if (taken.length)
      throw new Failure(`${folder} already has ${series(taken)}. Nothing was written: choose a new folder.`);
    for (const [file, text] of Object.entries(files)) {
      const path = join(folder, file);
      await mkdir(dirname(path), { recursive: true })
        .then(() => writeFile(path, text))
        .catch((error: unknown) => {
          throw fileFailure(path, error);
        });
    }
    const lines = [
      `Wrote ${series(Object.keys(files), 5)} in ${folder}. Next:`,
      "",
      `  cd ${/^[\w./-]+$/.test(folder) ? folder : JSON.stringify(folder)}`,
      "  npm install",
      "  npm run setup -- https://example.com    # your site's address",
      "",
      "That deploys in monitor mode, which refuses nothing. Later, npm run deploy uploads a change.",
      ...site.advice,
    ];
    return { json: { folder, files: Object.keys(files) }, lines };
  },
};

function siteFor(folder: string, assets: string | undefined, service: string | undefined): ProjectSite {
  if (assets !== undefined && service !== undefined)
    throw new Failure("A project has one site. Give --assets or --service, not both.", EXIT.usage);
  if (assets !== undefined) return assetsSite(folder, assets);
  return service === undefined ? serverSite(folder) : serviceSite(folder, service);
}
