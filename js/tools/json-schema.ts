// JSON Schema as tools really write it.

import { Validator, type Schema, type SchemaDraft } from "@cfworker/json-schema";
import { inUnicodeMode } from "./patterns.js";

export type Problem = [path: string, message: string];

const SCHEMA_MAPS = new Set([
  "properties",
  "patternProperties",
  "$defs",
  "definitions",
  "dependentSchemas",
  "dependencies",
]);
const DATA = new Set(["const", "enum", "default", "examples", "dependentRequired"]);

/** Gives what is wrong with an input. A fault of the schema itself is told to the developer, and lets the input pass. */
export function jsonSchemaValidator(tool: string, schema: object): (input: unknown) => Problem[] {
  const warned = new Set<string>();
  const warn = (fault: string): void => {
    if (!warned.has(fault)) console.warn(`toolbatch: the schema of the tool ${JSON.stringify(tool)} ${fault}`);
    warned.add(fault);
  };
  let validator: Validator | undefined;
  return (input) => {
    try {
      // The validator marks the schema that it is given, so it gets a copy.
      validator ??= new Validator(usable(JSON.parse(JSON.stringify(schema)), warn) as Schema, {
        draft: draftOf(schema),
      });
      return validator
        .validate(input)
        .errors.map((error) => [error.instanceLocation.slice(2).replaceAll("/", "."), error.error]);
    } catch (error) {
      warn(`cannot be compiled, so input is not validated: ${String(error).split("\n")[0]}`);
      return [];
    }
  };
}

function draftOf({ $schema }: Schema): SchemaDraft {
  if ($schema?.includes("draft-04")) return "4";
  if ($schema?.includes("draft-0")) return "7";
  return $schema?.includes("2019-09") ? "2019-09" : "2020-12";
}

/** Without `format`, which only annotates, and without null keywords, which the SDK's own helpers write. */
function usable(schema: unknown, warn: (fault: string) => void): unknown {
  if (Array.isArray(schema)) return schema.map((item) => usable(item, warn));
  if (typeof schema !== "object" || schema === null) return schema;
  const respell = (pattern: string): string | undefined => {
    const respelled = inUnicodeMode(pattern);
    if (respelled === undefined)
      warn(`has a pattern that JavaScript cannot compile, which is not checked: ${JSON.stringify(pattern)}`);
    return respelled;
  };
  const keywords: Record<string, unknown> = {};
  let hasUncheckedNames = false;
  for (const [keyword, value] of Object.entries(schema)) {
    if (DATA.has(keyword) && (value !== null || keyword === "const")) keywords[keyword] = value;
    else if (value === null || keyword === "format" || keyword === "__proto__") continue;
    else if (keyword === "required" && !Array.isArray(value)) continue;
    else if (keyword === "pattern" && typeof value === "string") keywords[keyword] = respell(value);
    else if (SCHEMA_MAPS.has(keyword)) {
      const members = Object.entries(value as object).map(([name, member]) => [
        keyword === "patternProperties" ? respell(name) : name,
        usable(member, warn),
      ]);
      hasUncheckedNames ||= members.some(([name]) => name === undefined);
      keywords[keyword] = Object.fromEntries(members.filter(([name]) => name !== undefined));
    } else keywords[keyword] = usable(value, warn);
  }
  if (hasUncheckedNames) keywords.additionalProperties = true;
  // OpenAPI's way to allow null.
  if (keywords.nullable === true && keywords.type) keywords.type = [keywords.type, "null"].flat();
  return keywords;
}
