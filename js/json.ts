/** A value as JSON sees it. */
export function jsonValue(value: unknown): unknown {
  const toJSON = (value as { toJSON?: unknown } | undefined)?.toJSON;
  return typeof toJSON === "function" ? toJSON.call(value) : value;
}

/** Whether JSON has a member with this value. */
export function isWritten(value: unknown): boolean {
  return value !== undefined && typeof value !== "function" && typeof value !== "symbol";
}

/** JSON text for any value, including those that `JSON.stringify` refuses or empties. */
export function stringify(value: unknown): string | undefined {
  const originals: unknown[] = [];
  const holders: unknown[] = [];
  return JSON.stringify(value, function (this: unknown, _key: string, member: unknown): unknown {
    if (typeof member === "bigint") return member.toString();
    if (typeof member !== "object" || member === null) return member;
    while (holders.length > 0 && holders.at(-1) !== this) {
      holders.pop();
      originals.pop();
    }
    if (originals.includes(member)) return "[Circular]";
    const plain = toPlain(member);
    originals.push(member);
    holders.push(plain);
    return plain;
  });
}

function toPlain(value: object): object {
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  if (value instanceof Map)
    return [...value.keys()].every((key) => typeof key === "string")
      ? (Object.fromEntries(value) as object)
      : [...value];
  return value;
}
