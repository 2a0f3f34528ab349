/** Thrown when patterns overlap in more ways than can be tried in a few seconds, or held in a Worker's memory. */
export class TooIntricate extends Error {}

/** Counts work or memory, so that an import ends well whatever the files hold. */
export class Budget {
  #left: number;

  constructor(units: number) {
    this.#left = units;
  }

  spend(units: number): void {
    this.#left -= units;
    if (this.#left < 0) throw new TooIntricate();
  }
}
