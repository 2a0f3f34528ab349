import { evaluate } from "../../core/engine.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { readConfiguration } from "../import/configuration.ts";
import type { Engine } from "../import/draft.ts";
import { type ConfigFile, type Skipped, skip, Unreadable } from "../import/site.ts";
import { type Imported, translate } from "../import/translate.ts";

export type ImportResult = (Imported & { readonly error?: undefined }) | { readonly error: Skipped };

/**
 * The rules that send the same `X-Robots-Tag` as nginx configuration, `.htaccess` or `_headers` files do.
 *
 * @example
 * const bytes = new TextEncoder().encode("location /private/ { add_header X-Robots-Tag noindex; }");
 * importRules([{ name: "site.conf", bytes }]);
 * // { rules: [{ note: "Imported from site.conf, line 1.", path: "/private/", directives: ["noindex"] }], skipped: [] }
 */
export function importRules(files: readonly ConfigFile[]): ImportResult {
  try {
    return translate(readConfiguration(files), engine);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return { error: skip(error.place, error.message) };
  }
}

const engine: Engine = (rules) => {
  const policy = new CompiledPolicy({ version: 1, rules: [...rules] });
  const response = { status: 200, headers: new Headers() };
  return (host, target) => {
    const { lines } = evaluate(policy, { host, target }).marksOn(response);
    return lines.flatMap(({ directives }) => directives.map(({ directive }) => directive));
  };
};
