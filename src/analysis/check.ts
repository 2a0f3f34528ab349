/** One line of a deployment's checklist. What cannot be seen is `unknown`, and a failure's `detail` ends with its remedy. */
export type Check = Readonly<{ name: string; result: "ok" | "failed" | "unknown"; detail: string }>;
