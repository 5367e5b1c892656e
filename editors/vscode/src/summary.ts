import type { ProjectShowResult, StatusResult, WorkDone } from "aforesaid/rpc";
import type { State } from "./client";
import { count, dotted, line } from "./text";

export interface StatusData {
  state: State;
  status?: Pick<StatusResult, "sessions" | "exchanges" | "warnings" | "harmless" | "pauses" | "version">;
  /** What is in force in the folder of the active file. */
  project?: ProjectShowResult;
  importing?: WorkDone;
}

/** What the status item shows. */
export interface Summary {
  text: string;
  details: string[];
  isWarning: boolean;
}

/** Returns the warnings that need action. */
export function problemsOf(status: StatusData["status"]): string[] {
  return status?.warnings.filter((warning) => !status.harmless?.includes(warning)) ?? [];
}

export function summarize({ state, status, project, importing }: StatusData): Summary {
  if ("reason" in state) {
    const missing = state.kind === "missing";
    return { text: missing ? "$(warning) aforesaid: not found" : "$(debug-disconnect) aforesaid: offline", details: [line(state.reason, 600)], isWarning: missing };
  }
  if (state.kind === "connecting") {
    return { text: "$(loading~spin) aforesaid", details: ["Connecting…"], isWarning: false };
  }

  const warnings = problemsOf(status);
  const capture = project?.capture ?? (status?.pauses.some((pause) => !pause.project && !pause.session_id) ? "paused" : "on");
  const signs = [
    importing && { icon: "sync~spin", word: `importing ${importing.percentage}%` },
    capture !== "on" && { icon: capture === "paused" ? "debug-pause" : "circle-slash", word: capture === "paused" ? "paused" : "off here" },
    warnings.length > 0 && { icon: "warning", word: count(warnings.length, "warning") },
  ].filter((sign) => !!sign);
  const details = [
    status && `${count(status.exchanges, "exchange")} in ${count(status.sessions, "session")}`,
    importing && dotted("Importing history", importing.message ?? ""),
    capture !== "on" && `Nothing is captured here: ${project?.reason ?? capture}`,
    ...warnings,
  ].filter((detail) => typeof detail === "string");
  return {
    text: `$(${signs[0]?.icon ?? "comment-discussion"}) aforesaid${signs.length > 0 ? ": " : ""}${signs.map(({ word }) => word).join(", ")}`,
    details: details.map((detail) => line(detail, 600)),
    isWarning: warnings.length > 0,
  };
}
