// One interface over JSON Schema and Standard Schema.

import { invalid } from "../error.js";
import { LONGEST_TIMER } from "../platform.js";
import type { ObjectSchema } from "../types/messages.js";
import type { StandardResult, StandardSchema, Tool } from "../types/tools.js";
import { jsonSchemaValidator, type Problem } from "./json-schema.js";
import { errorText } from "./output.js";

/** The input to run with, or what is wrong with it. */
export interface Validated {
  input: unknown;
  problem?: string;
  needsApproval?: boolean;
}

export type Validate = (input: unknown) => Validated | Promise<Validated>;

const MOST_PROBLEMS = 8;

function standardOf(schema: unknown): StandardSchema["~standard"] | undefined {
  return (schema as Partial<StandardSchema> | undefined)?.["~standard"];
}

export function jsonSchemaOf(name: string, tool: Tool): ObjectSchema {
  const standard = standardOf(tool.input_schema);
  const schema =
    tool.json_schema ??
    (standard ? standard.jsonSchema?.input({ target: "draft-2020-12" }) : (tool.input_schema ?? { type: "object" }));
  if (!schema)
    throw invalid(
      `The schema of the tool ${JSON.stringify(name)} cannot write itself as JSON Schema. Add \`json_schema\` to the tool.`,
    );
  return schema as ObjectSchema;
}

export function validatorOf(name: string, schema: unknown, timeoutMs = Infinity): Validate {
  const standard = standardOf(schema);
  if (schema === undefined || schema === null) return (input) => ({ input });
  if (!standard) {
    const problemsOf = jsonSchemaValidator(name, schema);
    return (input) => {
      const problems = problemsOf(input);
      return problems.length > 0 ? { input, problem: describe(problems) } : { input };
    };
  }
  return (input) => {
    try {
      const result = standard.validate(input);
      if (!(result instanceof Promise)) return fromStandard(input, result);
      return within(timeoutMs, result).then(
        (settled) => fromStandard(input, settled),
        (error) => failed(input, error),
      );
    } catch (error) {
      return failed(input, error);
    }
  };
}

/** The batch waits for each validation, so one that never ends must not outlast its tool's limit. */
function within<T>(ms: number, validation: Promise<T>): Promise<T> {
  if (ms > LONGEST_TIMER) return validation;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Its validation did not end within ${ms} ms.`)), ms);
    validation.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}

function fromStandard(input: unknown, result: StandardResult<unknown>): Validated {
  if (!result.issues) return { input: result.value };
  const place = (step: PropertyKey | { key: PropertyKey }): string =>
    String(typeof step === "object" ? step.key : step);
  return {
    input,
    problem: describe(result.issues.map((issue) => [issue.path?.map(place).join(".") ?? "", issue.message])),
  };
}

function failed(input: unknown, error: unknown): Validated {
  return { input, problem: errorText(error) };
}

function describe(problems: Problem[]): string {
  return problems
    .slice(0, MOST_PROBLEMS)
    .map(([path, message]) => (path ? `${path}: ${message}` : message))
    .join("\n")
    .toWellFormed();
}
