import * as vscode from "vscode";
import type { Server } from "./server";

/** Offers `anchorwatch mcp` to VS Code's agent. An untrusted workspace has no executable to offer. */
export function offerMcpServer(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    server.onPhaseChanged(() => changed.fire()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("anchorwatch.mcp")) {
        changed.fire();
      }
    }),
    vscode.lm.registerMcpServerDefinitionProvider("anchorwatch", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions() {
        if (!server.executable || !vscode.workspace.getConfiguration("anchorwatch").get("mcp")) {
          return [];
        }
        const definition = new vscode.McpStdioServerDefinition("Anchorwatch", server.executable, [
          "mcp",
        ]);
        definition.cwd = vscode.workspace.workspaceFolders?.[0]?.uri;
        return [definition];
      },
    }),
  );
}
