// A hundred reloads, each with three registrations and a turn. Reports what the process holds afterwards.

import assert from "node:assert/strict";
import fs from "node:fs";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

import { register, report, settings } from "./host.js";

/** SQLite maps a database's shared memory once for each copy of SQLite that has it open. */
const mappings = () => fs.readFileSync("/proc/self/maps", "utf8").split("\n").filter((line) => line.endsWith(`${settings.path}-shm`));
const megabytes = () => Math.round(process.memoryUsage.rss() / 1e5) / 10;

const resident = [];
for (let reload = 1; reload <= 100; reload++) {
  const [full, discovery, another] = [await register(), await register(), await register()];
  full.service.start();
  await discovery.say(`The code of locker ${reload} is kept in drawer ${reload}.`);
  assert.match(await another.recall(`Where is the code of locker ${reload} kept?`), new RegExp(`drawer ${reload}\\b`));
  assert.equal(mappings().length, 1);
  await full.service.stop();
  // An engine that leaked would keep the brain open, and this would never end.
  for (let waited = 0; mappings().length > 0; waited++) {
    assert.ok(waited < 6000, `the brain is still open after reload ${reload}`);
    await sleep(10);
  }
  if (reload % 20 === 0) {
    globalThis.gc?.();
    resident.push({ reload, megabytes: megabytes(), heap: Math.round(process.memoryUsage().heapTotal / 1e5) / 10 });
  }
}
report({ resident, threads: fs.readdirSync("/proc/self/task").length });
