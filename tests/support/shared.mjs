// Recorded traffic and transcripts are other people's data, so they stay outside the repository.

import { existsSync, readFileSync } from "node:fs";

const folder = new URL("../../../shared/", import.meta.url);

export const needsShared = { skip: !existsSync(folder) && "the ../shared folder of recorded data is absent" };
export const sharedFile = (path) => readFileSync(new URL(path, folder), "utf8");
export const traffic = (name) =>
  sharedFile(`traffic/${name}.jsonl`)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
