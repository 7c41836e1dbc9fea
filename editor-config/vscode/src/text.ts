/** Wording that the views and prompts share. */

const ZERO_WIDTH_SPACE = "\u200b";

/**
 * Stored text for a notification, prompt or pick list. Those take plain strings, yet VS Code turns
 * `[label](command:…)` in them into a live link and `$(name)` into an icon.
 */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function messageOf(error: unknown): string {
  return inert(error instanceof Error ? error.message : String(error));
}
