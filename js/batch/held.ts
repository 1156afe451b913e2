// Puts back what core's messages only stand in for: texts that stayed here, and binary data.

export function fill(value: unknown, textAt: (place: number) => string | undefined): unknown {
  if (typeof value !== "object" || value === null) return value;
  const members = value as Record<string, unknown>;
  if (typeof members.$held === "number") return textAt(members.$held);
  if (typeof members.$bytes === "string") return bytesOf(members.$bytes);
  for (const key in members) members[key] = fill(members[key], textAt);
  return value;
}

/** AWS's SDK takes bytes. Written as JSON, they are the base64 that the API itself takes. */
function bytesOf(base64: string): Uint8Array | string {
  try {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    return Object.defineProperty(bytes, "toJSON", { value: () => base64 });
  } catch {
    return base64;
  }
}
