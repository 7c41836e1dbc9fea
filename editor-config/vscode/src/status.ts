import * as vscode from "vscode";
import type { ProjectStatus } from "./protocol";
import type { Server } from "./server";
import { messageOf } from "./text";

/** The latest status of the open projects, which the status bar and the view both draw. */
export class Status {
  /** Undefined until the running server has answered. */
  projects?: ProjectStatus[];
  failure = "";
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChanged = this.changed.event;
  private isFetching = false;
  private isStale = false;

  constructor(private readonly server: Server) {
    server.onPhaseChanged(() => this.refresh());
    server.onStatusChanged(() => this.refresh());
  }

  get driftingFindings(): number {
    return this.total((project) => project.drifting_findings);
  }

  get problems(): string[] {
    return this.failure ? [this.failure] : (this.projects ?? []).flatMap((p) => p.problems ?? []);
  }

  /** The innermost project that holds a file or folder. */
  projectOf(uri: vscode.Uri): ProjectStatus | undefined {
    const holds = ({ root }: ProjectStatus) =>
      `${uri.toString()}/`.startsWith(`${vscode.Uri.file(root).toString()}/`);
    return this.projects?.filter(holds).sort((a, b) => b.root.length - a.root.length)[0];
  }

  total(measure: (project: ProjectStatus) => number): number {
    return (this.projects ?? []).reduce((sum, project) => sum + measure(project), 0);
  }

  /** One request at a time: the changes that arrive during it cost one more, not one each. */
  private async refresh(): Promise<void> {
    this.isStale = true;
    if (this.isFetching) {
      return;
    }
    this.isFetching = true;
    while (this.isStale) {
      this.isStale = false;
      try {
        this.projects = this.server.phase === "running" ? await this.fetch() : undefined;
        this.failure = "";
      } catch (error) {
        this.projects = undefined;
        this.failure = messageOf(error);
      }
      this.changed.fire();
    }
    this.isFetching = false;
  }

  private async fetch(): Promise<ProjectStatus[]> {
    type Answer = { projects: ProjectStatus[] };
    return (await this.server.execute<Answer>("anchorwatch.status", {})).projects;
  }
}
