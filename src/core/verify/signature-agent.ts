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

/** Reads `Signature-Agent`: `a="https://bot.example"`, the older `"https://bot.example"`, or that unquoted. */
export function listedAgents(header: string, { directories }: Catalogue): Agent[] {
  if (header.length > MAX_HEADER_LENGTH) return [];
  const agent = (url: string, member?: string): Agent[] => {
    const directory = directories.get(locateDirectory(url)?.id ?? "");
    return directory ? [{ directory, member }] : [];
  };
  const single = /^"?(https:[^\s",]*)"?$/i.exec(header)?.[1];
  if (single) return agent(single);
  return [...(dictionaryIn(header) ?? [])]
    .slice(0, MAX_MEMBERS)
    .flatMap(([member, [url, parameters]]) =>
      typeof url === "string" && parameters.size === 0 ? agent(url, member) : [],
    );
}

export function dictionaryIn(header: string): Dictionary | undefined {
  try {
    return parseDictionary(header);
  } catch {
    return undefined;
  }
}
