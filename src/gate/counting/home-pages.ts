import { isDecoded, readAtMost } from "../../core/body.ts";
import { BoundedMap } from "../../core/collections.ts";
import type { Location } from "../../core/location.ts";
import { locationOf } from "../../core/location.ts";
import type { Tasks } from "../../core/platform.ts";
import { MINUTE, SECOND, within } from "../../core/time.ts";
import type { Counter } from "./counter.ts";
import { MAX_LISTED } from "./tally.ts";

const LOOK_EVERY_MS = 3 * MINUTE;
/** A robots meta tag is in the head, which may have much inline style before it. */
const MAX_BYTES = 256 * 1024;
const TIME_LIMIT_MS = 15 * SECOND;
const KEPT_HEADERS = ["content-type", "x-robots-tag"];

/** Now and then copies a home page on its way to a search engine, for the ledger to judge. */
export class HomePages {
  readonly #counter: Counter;
  readonly #now: () => number;
  readonly #lookedAt = new BoundedMap<string, number>(MAX_LISTED.hosts);
  /** Where `/` redirects to on its own host, as it does to `/en/`. */
  readonly #homeOf = new BoundedMap<string, string>(MAX_LISTED.hosts);

  constructor(counter: Counter, now: () => number) {
    this.#counter = counter;
    this.#now = now;
  }

  /** `response` is the site's own, without marks. The crawler never waits for the copy. */
  look({ url, method }: Request, { host, target }: Location, response: Response, tasks: Tasks): void {
    if (method !== "GET" || (target !== "/" && target !== this.#homeOf.get(host))) return;
    const { status, headers } = response;
    const redirect = target === "/" && status > 300 && headers.get("location");
    const moved = redirect && URL.canParse(redirect, url) && locationOf(new URL(redirect, url).href);
    if (moved && moved.host === host) return void this.#homeOf.set(host, moved.target);
    const hasGone = Boolean(moved) || status === 404 || status === 410;
    const isHeaderOnly = status === 304 && headers.has("x-robots-tag");
    const isTelling = hasGone || isHeaderOnly || (status === 200 && isDecoded(response));
    if (!isTelling || this.#now() - (this.#lookedAt.get(host) ?? 0) < LOOK_EVERY_MS) return;
    if (target === "/") this.#homeOf.set(host, target);
    this.#lookedAt.set(host, this.#now());
    const kept = hasGone ? [] : KEPT_HEADERS.map((name): [string, string] => [name, headers.get(name) ?? ""]);
    if (status !== 200)
      return void this.#counter.addHomePage(
        { url, headers: kept, bytes: new Uint8Array(), isHeaderOnly },
        tasks,
      );
    const copy = response.clone();
    const reading = within(TIME_LIMIT_MS, () => readAtMost(copy, MAX_BYTES));
    // A page that breaks off says nothing either way.
    tasks.waitUntil(
      reading.then(
        ({ bytes }) => this.#counter.addHomePage({ url, headers: kept, bytes }, tasks),
        () => {},
      ),
    );
  }
}
