/** What a feed's text lists, before any entry has been vetted. */
export interface Listing {
  readonly entries: readonly string[];
  /** As the operator wrote it. It says nothing about freshness: lists change without it, and it without them. */
  readonly creationTime?: string;
  /** Its crawler may use other addresses too: the list says so, or has more than could be read. */
  readonly isPartial?: true;
}

/** Whether text is meant as an address or a prefix. One with a slip in it counts, so that it is reported. */
export function looksLikeAddress(text: string): boolean {
  return text.length < 64 && /^(?:\d+(?:\.[\d*]+){3}|(?=.*::|(?:.*?:){7})[\da-f:.]+)(?:\/\S*)?$/i.test(text);
}

/** Whether text is a range from one address to another, such as `192.0.2.1-192.0.2.9` or `192.0.2.1-9`. */
export function looksLikeRange(text: string): boolean {
  return looksLikeAddress(/^([\da-f:.]{2,45})\s*[-–]\s*[\da-f:.]+$/i.exec(text)?.[1] ?? "");
}

export function mentionsAddress(text: string): boolean {
  return /\d\.\d+\.\d|::|(?::\w+){7}/.test(text);
}
