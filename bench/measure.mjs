export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Median milliseconds of each contestant. They take turns, so that a busy machine slows them alike. */
export async function race(contestants, { rounds = 15, warmMs = 400 } = {}) {
  const entries = [];
  for (const [name, work] of Object.entries(contestants)) {
    let runs = 0;
    const start = performance.now();
    for (; runs < 3 || performance.now() - start < warmMs; runs++) await work();
    entries.push({ name, work, times: [], repeats: Math.ceil(20 / ((performance.now() - start) / runs)) });
  }
  for (let round = 0; round < rounds; round++) {
    for (const { work, times, repeats } of entries) {
      const start = performance.now();
      for (let run = 0; run < repeats; run++) await work();
      times.push((performance.now() - start) / repeats);
    }
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)]));
}

export const figure = (value) => Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString("en");

export function row(work, ours, peer, result, target, isMet) {
  const verdict = isMet ? "met" : "**missed**";
  console.log(`| ${work} | ${ours} | ${peer} | ${result} | ${target} | ${isMet === undefined ? "" : verdict} |`);
}

/** A row whose target is a speed ratio. */
export function ratioRow(work, ours, peer, target, unit = "ms") {
  row(
    work,
    `${figure(ours)} ${unit}`,
    `${figure(peer)} ${unit}`,
    `${(peer / ours).toFixed(2)}×`,
    target ? `${target}×` : "",
    target && peer / ours >= target,
  );
}
