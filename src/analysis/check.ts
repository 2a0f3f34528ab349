/** One line of a deployment's checklist. What cannot be seen is `unknown`, and a failure's `detail` ends with its remedy. */
export type Check = Readonly<{ name: string; result: "ok" | "failed" | "unknown"; detail: string }>;

export const ok = (name: string, detail: string): Check => ({ name, result: "ok", detail });
export const failed = (name: string, detail: string): Check => ({ name, result: "failed", detail });
export const unseen = (name: string, detail: string): Check => ({ name, result: "unknown", detail });
