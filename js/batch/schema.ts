// One interface over JSON Schema and Standard Schema.

import { Validator, type Schema } from "@cfworker/json-schema";
import { invalid } from "../error.js";
import { LONGEST_TIMER } from "../platform.js";
import type { ObjectSchema } from "./message-types.js";
import { errorText } from "./outcome.js";
import type { StandardResult, StandardSchema, Tool } from "./tool-types.js";

/** The input to run with, or what is wrong with it. */
export interface Validated {
  input: unknown;
  problem?: string;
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

export function validatorOf(schema: unknown, timeoutMs = Infinity): Validate {
  const standard = standardOf(schema);
  let validator: Validator | undefined;
  const validate = (input: unknown): Validated | Promise<Validated> => {
    if (typeof input !== "object" || input === null || Array.isArray(input))
      return { input, problem: "It must be an object." };
    if (standard) {
      const result = standard.validate(input);
      return result instanceof Promise
        ? within(timeoutMs, result).then(
            (settled) => fromStandard(input, settled),
            (error) => failed(input, error),
          )
        : fromStandard(input, result);
    }
    if (schema === undefined) return { input };
    // The validator marks the schema that it is given, so it gets a copy.
    validator ??= new Validator(
      JSON.parse(JSON.stringify(schema), withStrictPatterns) as Schema,
      draftOf(schema as Schema),
    );
    const { valid, errors } = validator.validate(input);
    return valid
      ? { input }
      : {
          input,
          problem: describe(errors.map((error) => [error.instanceLocation.slice(2).replaceAll("/", "."), error.error])),
        };
  };
  return (input) => {
    try {
      return validate(copy(input));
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

/** A tool that changes its input must not change the reply, which stays in the history. */
function copy(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copy);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const members: Record<string, unknown> = { ...value };
  for (const key in members) if (typeof members[key] === "object") members[key] = copy(members[key]);
  return members;
}

/** The validator compiles patterns in Unicode mode, which refuses common spellings such as `[\w-.]` and `\@`. */
function withStrictPatterns(key: string, value: unknown): unknown {
  if (key !== "pattern" || typeof value !== "string") return value;
  const hex = (character: string): string => `\\x${character.charCodeAt(0).toString(16)}`;
  return value.replace(/(\\[wds])-|\\([ -/:-@[-`{-~])/gi, (_, set?: string, mark?: string) =>
    set ? set + hex("-") : hex(mark ?? ""),
  );
}

function draftOf({ $schema }: Schema): "4" | "7" | "2020-12" {
  return $schema?.includes("draft-04") ? "4" : $schema?.includes("draft-0") ? "7" : "2020-12";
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

function describe(problems: [path: string, message: string][]): string {
  return problems
    .slice(0, MOST_PROBLEMS)
    .map(([path, message]) => (path ? `${path}: ${message}` : message))
    .join("\n");
}
