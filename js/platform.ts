/** What differs between runtimes. Each file in `entry/` fills it in. */
interface Platform {
  memory: WebAssembly.Memory | undefined;
  cwd: () => string;
  /** Other spellings of the same file, where there is a file system to ask. */
  aliases: (path: string, cwd: string) => string[];
}

export const platform: Platform = { memory: undefined, cwd: () => "", aliases: () => [] };

/** `setTimeout` fires at once for a longer delay. */
export const LONGEST_TIMER: number = 2 ** 31 - 1;

export const encoder: TextEncoder = new TextEncoder();
