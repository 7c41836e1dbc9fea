import * as vscode from "vscode";
import { currentUri } from "./places";
import { ask, choose, submit } from "./prompts";
import type { Declared } from "./protocol";
import type { Server } from "./server";
import { count, oneLine } from "./text";

const GATES = [
  { label: "Warn", description: "Agents are told, and go on", gate: "soft" },
  { label: "Block", description: "An agent cannot add a new use", gate: "hard" },
];

/** Nothing is recorded until the last answer, and every step shows how much would be flagged. */
export async function declareFromSelection(server: Server): Promise<void> {
  const uri = await currentUri();
  const [term, trial] = await submit(
    {
      title: "Declare an anchor",
      prompt: "Which term should the code stop using?",
      value: selectedText(),
      isRequired: true,
    },
    async (term) => {
      const fields = { statement: `Do not use ${term}`, violation_signal: [term] };
      return [term, await server.execute<Declared>("anchorwatch.try", { uri, fields })] as const;
    },
  );
  const title = `${term} would flag ${count(trial.finding_count, "place")}`;
  const statement = await ask({
    title,
    prompt: `State the decision in one sentence. ${samples(trial)}`,
    value: `Do not use ${term}`,
    isRequired: true,
  });
  const { gate } = await choose(title, "What happens when an agent adds it?", GATES);
  await submit({ title, prompt: "Why? The reason is shown with each finding." }, (rationale) => {
    const fields = { kind: "prohibition", statement, rationale, gate, violation_signal: [term] };
    return server.execute("anchorwatch.declare", { uri, fields });
  });
}

/** The selection, or else the word at the cursor. */
function selectedText(): string {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    return "";
  }
  const { document, selection } = editor;
  const range = selection.isEmpty ? document.getWordRangeAtPosition(selection.active) : selection;
  return range ? oneLine(document.getText(range)) : "";
}

function samples({ findings = [], finding_count }: Declared): string {
  const places = findings.slice(0, 3).map(({ path, line }) => `${path}:${line}`);
  const more = finding_count - places.length;
  return places.length ? `It flags ${places.join(", ")}${more ? ` and ${more} more` : ""}.` : "";
}
