import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { currentFolder } from "./places";

/** A webview rather than the browser, since the file may be on the far side of a remote session. */
export async function showReport(executable: string): Promise<void> {
  const cwd = (await currentFolder()).fsPath;
  const { stdout } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Writing the Anchorwatch report" },
    () => promisify(execFile)(executable, ["report", "--json"], { cwd }),
  );
  const html = await readFile(JSON.parse(stdout).path, "utf8");
  const panel = vscode.window.createWebviewPanel(
    "anchorwatch.report",
    "Anchorwatch report",
    vscode.ViewColumn.Active,
    {
      enableScripts: true,
      enableCommandUris: false,
      enableFindWidget: true,
      localResourceRoots: [],
    },
  );
  panel.webview.html = html;
}
