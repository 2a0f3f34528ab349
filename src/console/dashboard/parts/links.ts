import { BASE } from "../../../gate/config.ts";

/** A dashboard URL. Empty parameters are left out. */
export function to(path: string, query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  );
  return BASE + path + (given.length ? `?${new URLSearchParams(given)}` : "");
}
