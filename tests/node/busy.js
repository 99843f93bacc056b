// Turns wait for a brain that another process has locked. Node's loop and its file threads must stay free.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs/promises";
import { monitorEventLoopDelay } from "node:perf_hooks";
import process from "node:process";
import { setInterval } from "node:timers";

import { register, report, settings } from "./host.js";

const { service, recall, say } = await register();
const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
// On a busy machine the delay is mostly the scheduler's, so the loop's own work between two ticks is measured too.
let [longestWork, worked] = [0, process.threadCpuUsage()];
setInterval(() => {
  const { user, system } = process.threadCpuUsage(worked);
  [longestWork, worked] = [Math.max(longestWork, user + system), process.threadCpuUsage()];
}, 1).unref();

service.start();
await recall("Is the model loaded?");
report({ step: "open" });
await once(process.stdin, "data");

let saved = 0;
const turns = Array.from({ length: 16 }, (_, n) => say(`Parcel ${n} has arrived.`).then(() => saved++));
await fs.stat(settings.path);
assert.equal(saved, 0, "the brain was not locked");
report({ step: "free" });
await Promise.all(turns);
await service.stop();
process.stdin.destroy();
report({ longestDelayMs: delay.max / 1e6, longestWorkMs: longestWork / 1e3 });
