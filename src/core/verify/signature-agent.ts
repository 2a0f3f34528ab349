import { type Dictionary, parseDictionary } from "structured-headers";
import type { Catalogue, KeyDirectory } from "../crawlers/catalogue.ts";
import { locateDirectory } from "../crawlers/catalogue.ts";

/** A signer that a request names, and that the catalogue lists. */
export type Agent = Readonly<{
  directory: KeyDirectory;
  /** Its key in the header. The older form, a single string, has none. */
  member?: string;
}>;

const MAX_HEADER_LENGTH = 1024;
const MAX_MEMBERS = 8;
/** The values of `type` whose URL leads to a set of keys. With `cimd` it leads to a document about the client. */
const KEY_SET_TYPES = ["directory", "jwks_uri"];

/** Reads `Signature-Agent`: `a="https://bot.example";type=directory`, the older `"https://bot.example"`, or that unquoted. */
export function listedAgents(header: string, { directories }: Catalogue): Agent[] {
  if (header.length > MAX_HEADER_LENGTH) return [];
  const agent = (url: string, type: unknown = "directory", member?: string): Agent[] => {
    const directory = directories.get(locateDirectory(url)?.id ?? "");
    return directory && KEY_SET_TYPES.includes(String(type)) ? [{ directory, member }] : [];
  };
  const [, single, type] = /^"?(https:[^\s",;]*)"?(?:; *type="?(\w+)"?)?$/i.exec(header) ?? [];
  if (single) return agent(single, type);
  return [...(dictionaryIn(header) ?? [])]
    .slice(0, MAX_MEMBERS)
    .flatMap(([member, [url, parameters]]) =>
      typeof url === "string" ? agent(url, parameters.get("type"), member) : [],
    );
}

export function dictionaryIn(header: string): Dictionary | undefined {
  try {
    return parseDictionary(header);
  } catch {
    return undefined;
  }
}
