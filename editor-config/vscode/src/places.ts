/** Where a command applies. */

import * as vscode from "vscode";

export interface Place {
  uri: string;
  line: number;
}

export function cursorPlace(): Place {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    throw new Error("Put the cursor in a saved file first.");
  }
  return { uri: editor.document.uri.toString(), line: editor.selection.active.line };
}

/** A folder of the project that the user is working in. */
export async function currentFolder(): Promise<vscode.Uri> {
  const file = vscode.window.activeTextEditor?.document.uri;
  if (file?.scheme === "file") {
    return vscode.workspace.getWorkspaceFolder(file)?.uri ?? vscode.Uri.joinPath(file, "..");
  }
  const [first, second] = vscode.workspace.workspaceFolders ?? [];
  if (!first) {
    throw new Error("Open a folder or a file first.");
  }
  const folder = second ? await vscode.window.showWorkspaceFolderPick() : first;
  if (!folder) {
    throw new vscode.CancellationError();
  }
  return folder.uri;
}

/** The open file names its project best: it may be in a repository nested in the folder. */
export async function currentUri(): Promise<string> {
  const file = vscode.window.activeTextEditor?.document.uri;
  return (file?.scheme === "file" ? file : await currentFolder()).toString();
}
