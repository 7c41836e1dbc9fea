import * as vscode from "vscode";
import { type Server, WHY_NOT_RUNNING } from "./server";
import type { Status } from "./status";
import { count } from "./text";

export function createStatusBar(server: Server, status: Status): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("count", vscode.StatusBarAlignment.Left);
  item.name = "Anchorwatch";
  item.command = "anchorwatch.decisions.focus";
  status.onChanged(() => {
    [item.text, item.tooltip] = describe(server, status);
    item.show();
  });
  return item;
}

function describe(server: Server, status: Status): [text: string, tooltip: string] {
  if (server.phase !== "running") {
    const icon = server.phase === "starting" ? "loading~spin" : "circle-slash";
    return [`$(${icon}) Anchorwatch`, WHY_NOT_RUNNING[server.phase]];
  }
  const drifting = status.driftingFindings;
  const review = status.total((project) => project.counts.review);
  const problems = status.problems.length;
  const parts = [
    drifting && `${drifting.toLocaleString("en")} drifting`,
    review && `${review} to review`,
    problems && count(problems, "problem"),
  ].filter(Boolean);
  const anchors = count(
    status.total((project) => project.anchors?.length ?? 0),
    "anchor",
  );
  const tooltip = `Anchorwatch: ${anchors}, ${count(drifting, "drifting finding")}`;
  return [`$(law) ${parts.join(", ") || anchors}`, tooltip];
}
