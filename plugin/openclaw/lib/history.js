// The host's messages, cut down to what the library reads. A history can be megabytes long.

/** @typedef {{ role?: string, timestamp?: unknown } | null} Message */

/** How many of the user's latest messages are sent whole, with all that follows them. */
const TAIL_PROMPTS = 20;

/** @param {unknown[]} messages */
function tailStart(messages) {
  const prompts = /** @type {Message[]} */ (messages).flatMap((message, index) => (message?.role === "user" ? [index] : []));
  return prompts.at(-TAIL_PROMPTS) ?? 0;
}

/** @param {unknown[]} messages */
export function tail(messages) {
  return messages.slice(tailStart(messages));
}

/**
 * The user's messages, and only the role and time of the others.
 * @param {unknown[]} messages
 */
export function outline(messages) {
  const all = /** @type {Message[]} */ (messages);
  return all.map((message) => (message?.role === "user" ? message : { role: message?.role, timestamp: message?.timestamp }));
}

/** @param {unknown[]} messages */
export function outlineAndTail(messages) {
  return [...outline(messages.slice(0, tailStart(messages))), ...tail(messages)];
}
