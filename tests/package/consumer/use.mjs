// Touches each part of the library, in whichever runtime imports it.

export async function use({ check, repair, toolbox }, shell) {
  const calls = ["a", "b"].map((id) => ({ type: "tool_use", id, name: "echo", input: { path: "ж" } }));
  const { message } = await toolbox({
    echo: { input_schema: { type: "object" }, writes: ["path"], run: async (input) => input },
  }).run(calls);
  const start = [
    { role: "user", content: "Привет \ud83d" },
    { role: "assistant", content: calls },
  ];
  const { output } = repair(JSON.stringify([...start, message]).replace("\\ud83d", "\ud83d"));
  const commands = Object.entries({ a: "touch x", b: "touch y", c: "cat x" }).map(([id, command]) => ({
    type: "tool_use",
    id,
    name: "bash",
    input: { command },
  }));
  const plan = toolbox({ bash: { access: shell("command"), run: () => "" } }, { cwd: "/app" }).plan(commands);
  return `${check(start).diagnostics.length} ${check(output).ok} ${JSON.parse(output)[2].content[1].content} ${plan[2].waitsFor}`;
}
