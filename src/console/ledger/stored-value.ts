export type Sql = Pick<SqlStorage, "exec">;
export type Database = Sql & Pick<DurableObjectStorage, "transactionSync">;

/** One JSON value in the `notes` table. */
export class StoredValue<T> {
  readonly #sql: Sql;
  readonly #name: string;
  readonly #initial: T;

  constructor(sql: Sql, name: string, initial: T) {
    this.#sql = sql;
    this.#name = name;
    this.#initial = initial;
  }

  read(): T {
    const [row] = this.#sql.exec<{ value: string }>("SELECT value FROM notes WHERE name = ?", this.#name);
    return row ? JSON.parse(row.value) : this.#initial;
  }

  write(value: T): void {
    this.#sql.exec("INSERT OR REPLACE INTO notes VALUES (?, ?)", this.#name, JSON.stringify(value));
  }
}
