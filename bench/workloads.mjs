/** Mulberry32, so that every run measures the same inputs. */
export function random(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const WORDS = {
  ASCII: 'const value = return function of the if (index) { } "name" await import result; // and'.split(" "),
  Cyrillic: 'значение функция вернуть если индекс "имя" результат и в на = (1) файл строка'.split(" "),
};

/** Lines of code-like text, of about this many UTF-8 bytes. */
function prose(next, script, bytes) {
  const words = [];
  for (let size = 0; size < bytes; size += Buffer.byteLength(words.at(-1))) {
    words.push(WORDS[script][Math.floor(next() * WORDS[script].length)] + (next() < 0.12 ? "\n" : " "));
  }
  return words.join("");
}

export const idOf = (number) => `toolu_01${number.toString(36).padStart(22, "XYZ")}`;

/** A tool loop of 1 to 3 calls a turn, at 2 KB a message. `drops(turn)` picks turns that lose a result. */
export function history(messageCount, script = "ASCII", drops = () => false) {
  const next = random(messageCount);
  const messages = [{ role: "user", content: "Review the project." }];
  for (let turn = 0; messages.length < messageCount; turn++) {
    const ids = Array.from({ length: 1 + Math.floor(next() * 3) }, (_, index) => idOf(turn * 3 + index));
    const calls = ids.map((id) => ({
      type: "tool_use",
      id,
      name: "read_file",
      input: { path: `src/${id.slice(-6)}.ts` },
    }));
    const results = ids.map((id) => ({
      type: "tool_result",
      tool_use_id: id,
      content: prose(next, script, 300 + next() * 2500),
    }));
    if (drops(turn)) results.splice(-1, 1, { type: "text", text: results.at(-1).content });
    messages.push(
      { role: "assistant", content: [{ type: "text", text: prose(next, script, 200) }, ...calls] },
      { role: "user", content: results },
    );
  }
  // Through text, so that the strings are laid out as in a history that was loaded or received.
  return JSON.parse(JSON.stringify({ model: "claude-opus-5", max_tokens: 1024, messages }));
}

export const callsOf = (count, name, input = () => ({})) =>
  Array.from({ length: count }, (_, index) => ({ type: "tool_use", id: idOf(index), name, input: input(index) }));
