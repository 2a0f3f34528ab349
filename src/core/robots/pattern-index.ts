import { countWhile, grouped } from "../collections.ts";
import { matches, type Pattern } from "./pattern.ts";
import { type Searchable, SubstringSearch } from "./substring-search.ts";

/** With more patterns than this to try on a longer target than this, one pass over it beats a search for each. */
const FEW_PATTERNS = 32;
const SHORT_TARGET = 256;

type Node<T> = Readonly<{
  head: string;
  items: T[];
  /** The node of the longest other head that this one starts with. */
  parent: Node<T> | undefined;
}>;

/**
 * Things with patterns, sorted by the text before their first wildcard.
 * A look-up is a binary search, then a walk up the heads that the one found starts with.
 */
export class PatternIndex<T extends { readonly pattern: Pattern }> {
  readonly #nodes: Node<T>[] = [];
  #tails: SubstringSearch | undefined;

  constructor(items: readonly T[]) {
    const byHead = grouped(items, ({ pattern }) => pattern.head);
    for (const head of [...byHead.keys()].sort()) {
      this.#nodes.push({
        head,
        items: byHead.get(head) ?? [],
        parent: nearestStartOf(head, this.#nodes.at(-1)),
      });
    }
  }

  /** Those that match a canonical target. */
  matching(target: string): T[] {
    const found: T[] = [];
    let searchable: Searchable = target;
    let tried = 0;
    for (let node = nearestStartOf(target, this.#nodes[this.#after(target) - 1]); node; node = node.parent) {
      for (const item of node.items) {
        if (++tried === FEW_PATTERNS && target.length > SHORT_TARGET) searchable = this.#searchOnce(target);
        if (matches(item.pattern, target, searchable)) found.push(item);
      }
    }
    return found;
  }

  /** Those that could share a URL with the pattern, going by their heads alone. */
  near({ head }: Pattern): T[] {
    const found: T[][] = [];
    let at = this.#after(head);
    for (let node = nearestStartOf(head, this.#nodes[at - 1]); node; node = node.parent)
      found.push(node.items);
    for (let node = this.#nodes[at]; node?.head.startsWith(head); node = this.#nodes[++at])
      found.push(node.items);
    return ([] as T[]).concat(...found);
  }

  /** The position of the first head that sorts after the text. */
  #after(text: string): number {
    return countWhile(this.#nodes, ({ head }) => head <= text);
  }

  #searchOnce(target: string): Searchable {
    this.#tails ??= new SubstringSearch(
      this.#nodes.flatMap(({ items }) => items.flatMap(({ pattern }) => pattern.tails)),
    );
    return this.#tails.in(target);
  }
}

function nearestStartOf<T>(text: string, from: Node<T> | undefined): Node<T> | undefined {
  let node = from;
  while (node && !text.startsWith(node.head)) node = node.parent;
  return node;
}
