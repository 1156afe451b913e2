import { isatty } from "node:tty";
import { check, explain, repair, ToolbatchError, type CheckOptions } from "../entry/node.js";
import { displayName, readInput, replaceFile } from "./files.js";
import { decoderFor, printable, printableJson, renderChange, renderDiagnostics, renderSummary } from "./render.js";

import { print, printError } from "./streams.js";

interface Flags {
  json: boolean;
  write: boolean;
  options: CheckOptions;
}

export type Command = (operands: string[], flags: Flags) => Promise<number>;

const [CLEAN, FAULTY] = [0, 1];
export const UNREADABLE = 2;

export const checkCommand: Command = async (files, { json, options }) => {
  const reports: object[] = [];
  let status = CLEAN;
  for (const file of files.length > 0 ? files : ["-"]) {
    try {
      const bytes = await readInput(file);
      const report = check(bytes, options);
      status = Math.max(status, report.ok ? CLEAN : FAULTY);
      if (json) reports.push({ file, ...report });
      else
        print(
          renderDiagnostics(displayName(file), bytes, report.diagnostics) + renderSummary(displayName(file), report),
        );
    } catch (error) {
      status = UNREADABLE;
      const { code, message, line, column } = error as ToolbatchError;
      if (json) reports.push({ file, ok: false, error: { code, message, line, column } });
      else complain(file, error);
    }
  }
  if (json) print(printableJson(reports));
  return status;
};

export const repairCommand: Command = async (files, flags) => {
  if (files.length > 1 && !flags.write) throw new Error("repair prints one history; give one file, or use --write");
  if (flags.write && (files.length === 0 || files.includes("-"))) throw new Error("--write needs a file");
  let status = CLEAN;
  for (const file of files.length > 0 ? files : ["-"]) {
    status = Math.max(status, await repairFile(file, flags).catch((error: unknown) => complain(file, error)));
  }
  return status;
};

async function repairFile(file: string, { json, write, options }: Flags): Promise<number> {
  const { output, changes, report, converted } = repair(await readInput(file), options);
  if (write && converted)
    throw new Error("--write would turn this file into plain JSON; print the repair and save it elsewhere instead");
  if (write && changes.length > 0) await replaceFile(file, output);

  const text = (): string => decoderFor(output).decode(output);
  if (json) {
    print(printableJson({ file, ...(!write && { output: text() }), changes, report }));
  } else {
    if (!write) print(isatty(1) ? `${text().trimEnd().split("\n").map(printable).join("\n")}\n` : output);
    const name = displayName(file);
    const left = report.diagnostics.filter((diagnostic) => diagnostic.severity !== "hint");
    const count = `${name}: ${changes.length} ${changes.length === 1 ? "change" : "changes"}${left.length > 0 ? `, ${left.length} left unfixed` : ""}\n`;
    printError(
      changes.map((change) => renderChange(name, change)).join("") +
        renderDiagnostics(write ? name : "<output>", output, left) +
        count,
    );
  }
  return report.ok ? CLEAN : FAULTY;
}

export const explainCommand: Command = async ([error = "-", file, ...rest], { json, options }) => {
  if (rest.length > 0) throw new Error("put the error in quotes: toolbatch explain 'ERROR' [FILE]");
  if (error === "-" && file === "-")
    throw new Error("only one of the error and the history can come from standard input");
  try {
    const text = error === "-" ? await readInput("-").then((input) => decoderFor(input).decode(input)) : error;
    const bytes = file === undefined ? undefined : await readInput(file);
    const explanation = explain(text, bytes, options);
    if (json) print(printableJson(explanation ?? null));
    if (!explanation) {
      printError("toolbatch: this is not an error about tools or messages that toolbatch knows\n");
      return UNREADABLE;
    }
    const { rule, cause, help, diagnostics, unreadable } = explanation;
    const places =
      bytes && file
        ? renderDiagnostics(displayName(file), bytes, diagnostics) ||
          `${displayName(file)}: ${printable(unreadable ?? "the history does not show this fault")}\n`
        : "";
    if (!json) print(`${rule}\n\n${cause}\n\nhelp: ${help}\n${places && `\n${places}`}`);
    if (unreadable) return UNREADABLE;
    return diagnostics.some((diagnostic) => diagnostic.severity === "error") ? FAULTY : CLEAN;
  } catch (thrown) {
    return complain(file ?? "-", thrown);
  }
};

function complain(file: string, error: unknown): number {
  const place = error instanceof ToolbatchError && error.line ? `:${error.line}:${error.column}` : "";
  printError(`${displayName(file)}${place}: ${printable((error as Error).message)}\n`);
  return UNREADABLE;
}
