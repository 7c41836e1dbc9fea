import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { currentFolder } from "./places";

/**
 * A webview adds styles of its own, and swallows the #links that switch between projects.
 * This undoes both. It goes before the page's security policy, which then covers all the rest.
 */
const AS_IN_A_BROWSER = `<script>
  document.getElementById("_defaultStyles")?.remove();
  addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (link) location.hash = link.hash;
  }, true);
</script>`;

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
  panel.webview.html = html.replace("<head>", `<head>${AS_IN_A_BROWSER}`);
}
