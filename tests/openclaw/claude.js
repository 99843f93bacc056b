// Stands in for the `claude` command: as much of its protocol as OpenClaw needs. It notes what it is given in
// claude.jsonl, in the home folder.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const args = process.argv.slice(2);
const option = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
const session = option("--session-id") ?? option("--resume") ?? "errand";
const send = (message) => process.stdout.write(`${JSON.stringify({ session_id: session, ...message })}\n`);
const note = (entry) => fs.appendFileSync(path.join(os.homedir(), "claude.jsonl"), `${JSON.stringify(entry)}\n`);

function answer(result) {
  send({ type: "system", subtype: "init", tools: [] });
  send({ type: "assistant", message: { role: "assistant", content: [{ type: "text", text: result }] } });
  send({ type: "result", subtype: "success", is_error: false, result, usage: { input_tokens: 100, output_tokens: 20 } });
}

/** A call with no tools and no session, such as a review. It approves every fact. */
async function errand() {
  const prompt = await text(process.stdin);
  const system = fs.readFileSync(option("--append-system-prompt-file"), "utf8");
  if (!system.startsWith("You write the long-term memory")) return answer("Noted.");
  note({ review: prompt, model: option("--model") });
  const facts = (JSON.parse(prompt).messages ?? []).flatMap((message) => message.facts ?? []);
  return answer(JSON.stringify({ verdicts: facts.map(({ id }) => ({ fact: id, verdict: "approve" })) }));
}

async function converse() {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value ?? "null");
  const hook = async (name, input) => {
    const request = { subtype: "hook_callback", callback_id: name, input: { hook_event_name: name, ...input } };
    send({ type: "control_request", request_id: name, request });
    return (await next()).response.response.hookSpecificOutput;
  };
  let system;
  for (let message = await next(); message; message = await next()) {
    if (message.type === "control_request") {
      system = message.request.appendSystemPrompt ?? system;
      send({ type: "control_response", response: { subtype: "success", request_id: message.request_id, response: {} } });
    } else if (message.type === "user") {
      const prompt = message.message.content;
      note({ prompt, system, context: (await hook("UserPromptSubmit"))?.additionalContext ?? "" });
      const readsWeb = prompt.includes("web page");
      // The host is only asked for leave. Nothing is fetched.
      if (readsWeb) await hook("PreToolUse", { tool_name: "WebSearch", tool_input: { query: "ferry" }, tool_use_id: "t1" });
      answer(readsWeb ? "Noted. The ferry leaves from pier 9." : "Noted. I deployed the billing service to staging.");
    }
  }
}

if (args.includes("--version")) process.stdout.write("2.1.300 (Claude Code)\n");
else if (args[0] === "auth") send({ loggedIn: true, authMethod: "claude.ai" });
else await (args.includes("--input-format") ? converse() : errand());
