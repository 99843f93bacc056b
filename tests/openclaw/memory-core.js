// The benchmark's way into OpenClaw's own memory search: a JSON string in, `{"found"}` out, a line each.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";

import { getMemorySearchManager } from "./node_modules/openclaw/dist/extensions/memory-core/runtime-api.js";

/** @param {string[]} names */
const stateFile = (...names) => readFile(join(process.env.OPENCLAW_STATE_DIR ?? "", ...names), "utf8");

/**
 * All the lines of a hit, which is more than the snippet that the host would show.
 * @param {{path: string, startLine: number, endLine: number}} hit
 */
async function linesOf({ path, startLine, endLine }) {
  return (await stateFile("workspace", path)).split("\n").slice(startLine - 1, endLine);
}

const opened = await getMemorySearchManager({ cfg: JSON.parse(await stateFile("openclaw.json")), agentId: "main" });
if (!opened.manager) throw new Error(opened.error);
for await (const query of createInterface(process.stdin)) {
  const hits = await opened.manager.search(JSON.parse(query), { maxResults: 6, minScore: 0 });
  const found = (await Promise.all(hits.map(linesOf))).flat().join("\n");
  process.stdout.write(`${JSON.stringify({ found })}\n`);
}
