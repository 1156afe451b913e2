/** A row of a Claude Code transcript that follows the one with the number before. */
export const row = (number, message, rest) => ({
  parentUuid: number > 1 ? `${number - 1}` : null,
  type: message.role,
  message: message.role === "assistant" ? { id: `msg_${number}`, ...message } : message,
  uuid: `${number}`,
  ...rest,
});

export const transcriptOf = (messages) =>
  messages.map((message, index) => `${JSON.stringify(row(index + 1, message))}\n`).join("");
