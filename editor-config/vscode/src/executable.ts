import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import which from "which";
import { inert } from "./text";

function configuredPath(): string {
  return vscode.workspace.getConfiguration("anchorwatch").get("path", "").trim();
}

/** Call this only in a trusted workspace: the answer may be a file of that workspace. */
export async function findExecutable(): Promise<string | null> {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const base = folders[0] ?? homedir();
  const wanted = (configuredPath() || "anchorwatch")
    .replace(/^~(?=[\\/])/, homedir)
    .replace("${workspaceFolder}", () => base);
  // An editor started from the desktop often lacks ~/.local/bin, where uv and pipx install.
  const places = [
    process.env.PATH,
    path.join(homedir(), ".local", "bin"),
    ...folders.map((f) => path.join(f, ".venv", process.platform === "win32" ? "Scripts" : "bin")),
  ];
  const name = /[\\/]/.test(wanted) ? path.resolve(base, wanted) : wanted;
  return which(name, { path: places.join(path.delimiter), nothrow: true });
}

export async function explainMissing(): Promise<void> {
  const cause = configuredPath()
    ? `anchorwatch.path is ${inert(configuredPath())}, which is not a program.`
    : "The anchorwatch program was not found.";
  const choice = await vscode.window.showWarningMessage(
    `${cause} To install it, run "uv tool install ." or "pipx install ." in a checkout of Anchorwatch.`,
    "Look Again",
    "Set the Path",
  );
  if (choice === "Look Again") {
    await vscode.commands.executeCommand("anchorwatch.restart");
  } else if (choice) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "anchorwatch.path");
  }
}
