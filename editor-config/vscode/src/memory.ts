/** Adding to the project's memory, and reading it. */

import * as vscode from "vscode";
import type { Pages } from "./pages";
import { currentUri, cursorPlace, type Place } from "./places";
import { choose, submit } from "./prompts";
import type { Recalled } from "./protocol";
import type { Server } from "./server";
import { oneLine } from "./text";

export async function addCaveatHere(server: Server): Promise<void> {
  const place = cursorPlace();
  const title = `Add a caveat at ${vscode.workspace.asRelativePath(vscode.Uri.parse(place.uri))}:${place.line + 1}`;
  const prompt = "What should the next person or agent know before changing this?";
  await submit({ title, prompt, isRequired: true }, (text) =>
    server.execute("anchorwatch.addCaveat", { ...place, text }),
  );
}

export async function searchMemory(server: Server, pages: Pages): Promise<void> {
  const uri = await currentUri();
  const title = "Search memory";
  const memories = await submit({ title, prompt: "A question, or a few words." }, async (query) => {
    const { memories } = await server.execute<Recalled>("anchorwatch.search", { uri, query });
    if (!memories.length) {
      throw new Error(query ? "No memory matches. Try other words." : "Nothing is remembered yet.");
    }
    return memories;
  });
  const items = memories.map((memory) => ({
    label: oneLine(memory.content),
    detail: `${memory.layer} · ${memory.when.slice(0, 10)}`,
    memory,
  }));
  const { memory, detail } = await choose(title, "Choose one to read all of it", items);
  await pages.showText(`Memory ${memory.id}.txt`, `${detail}\n\n${memory.content}\n`);
}

export async function whyThisCode(server: Server, pages: Pages, place: Place): Promise<void> {
  const { markdown } = await server.execute<{ markdown?: string }>("anchorwatch.why", place);
  await pages.showMarkdown("Why this code.md", markdown ?? "Nothing is recorded about this code.");
}
