// Exits a given time after ONNX Runtime is mapped, which is when the model starts to load.

import fs from "node:fs";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

import { register } from "./host.js";

const [how, delay] = process.argv.slice(5);

const { service, recall } = await register();
service.start();
void recall("What did we decide?");
while (!fs.readFileSync("/proc/self/maps", "utf8").includes("onnxruntime")) await sleep(1);
await sleep(Number(delay));
if (how === "exit") process.exit(0);
