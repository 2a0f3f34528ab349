import { remember } from "../../core/collections.ts";
import { type Configuration, type HeaderLine, type Skipped, skip } from "./site.ts";
import { readTags, strictestOf, type Tag } from "./tags.ts";

/** The header lines of a configuration: what each says, and whether it is still to be imported. */
export class Lines {
  readonly #tags = new Map<HeaderLine, readonly Tag[]>();
  readonly #reasons = new Map<HeaderLine, string>();
  readonly #limits = new Map<HeaderLine, string>();
  readonly #sent = new Set<HeaderLine>();

  constructor({ lines }: Configuration) {
    for (const line of lines) {
      const tags = readTags(line.value);
      this.#tags.set(line, Array.isArray(tags) ? tags : []);
      if (!Array.isArray(tags)) this.skip([line], tags.message);
    }
  }

  get all(): HeaderLine[] {
    return [...this.#tags.keys()];
  }

  get skippedCount(): number {
    return this.#reasons.size;
  }

  /** The crawlers that the lines name, after `undefined` for all. */
  get audiences(): (string | undefined)[] {
    return [...new Set([undefined, ...[...this.#tags.values()].flat().map(({ crawler }) => crawler)])];
  }

  tagsOf(line: HeaderLine): readonly Tag[] {
    return this.#reasons.has(line) ? [] : (this.#tags.get(line) ?? []);
  }

  /** What the lines that are not skipped say to one crawler by name, or to all. */
  directivesOf(sent: readonly HeaderLine[], audience: string | undefined): string[] {
    const tags = sent.flatMap((line) => this.tagsOf(line)).filter(({ crawler }) => crawler === audience);
    return strictestOf(tags.map(({ directive }) => directive));
  }

  /** Those of the lines that say something which the others do not. */
  beyond(lines: readonly HeaderLine[], others: readonly HeaderLine[]): HeaderLine[] {
    const said = others.flatMap((line) => this.tagsOf(line));
    const isSaid = (tag: Tag): boolean =>
      said.some(({ crawler, directive }) => crawler === tag.crawler && directive === tag.directive);
    return lines.filter((line) => !this.tagsOf(line).every(isSaid));
  }

  /** The lines by which two answers differ. */
  difference(a: readonly HeaderLine[], b: readonly HeaderLine[]): HeaderLine[] {
    return [...this.beyond(a, b), ...this.beyond(b, a)];
  }

  skip(lines: readonly HeaderLine[], reason: string): void {
    for (const line of lines) remember(this.#reasons, line, () => reason);
  }

  /** The lines are imported, but not for every URL. */
  limit(lines: readonly HeaderLine[], reason: string): void {
    for (const line of lines) remember(this.#limits, line, () => reason);
  }

  markSent(lines: readonly HeaderLine[]): void {
    for (const line of lines) this.#sent.add(line);
  }

  /** `used` are the lines that the rules come from. */
  report(used: ReadonlySet<HeaderLine>): Skipped[] {
    return this.all.flatMap((line) => {
      const reason =
        this.#reasons.get(line) ??
        this.#limits.get(line) ??
        (used.has(line) ? undefined : this.#whyUnused(line));
      return reason ? skip(line, reason) : [];
    });
  }

  #whyUnused(line: HeaderLine): string | undefined {
    if (!this.#sent.has(line))
      return "No page that a rule can name gets it: its pattern matches no path, another line takes precedence, or the server answers with an error.";
    return this.tagsOf(line).length === 0
      ? "It says only what crawlers do anyway, so it needs no rule."
      : undefined;
  }
}
