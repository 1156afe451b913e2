import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { readSome, STDIN } from "./streams.js";

const buffer = new Uint8Array(1 << 20);

function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

/** Of what the path leads to, if that can be reached. */
function statusOf(path: string): fs.Stats | undefined {
  try {
    return fs.statSync(path);
  } catch {
    return undefined;
  }
}

export function isFolder(path: string): boolean {
  return path !== "-" && statusOf(path)?.isDirectory() === true;
}

/** A folder's name ends in a slash. Pipes, and links that lead to no file, are left out. */
export function namesIn(folder: string): string[] {
  const names: string[] = [];
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) names.push(`${entry.name}/`);
    else if (entry.isFile() || statusOf(join(folder, entry.name))?.isFile()) names.push(entry.name);
  }
  return names;
}

const identity = ({ ino, size, mtimeNs }: fs.BigIntStats): string => `${ino} ${size} ${mtimeNs}`;

export class InputFile {
  readonly isOrdinary: boolean;
  readonly size: number;
  readonly isWritable: boolean;
  readonly links: number;
  private readonly descriptor: number;
  private readonly status: fs.BigIntStats;

  constructor(private readonly path: string) {
    this.descriptor = path === "-" ? STDIN : fs.openSync(path, "r");
    this.status = fs.fstatSync(this.descriptor, { bigint: true });
    this.isOrdinary = this.status.isFile();
    this.size = this.isOrdinary ? Number(this.status.size) : 0;
    // Root may write any file.
    this.isWritable = (this.status.mode & 0o222n) !== 0n && succeeds(() => fs.accessSync(path, fs.constants.W_OK));
    this.links = Number(this.status.nlink);
  }

  read(): Uint8Array {
    return readSome(this.descriptor, buffer);
  }

  close(): void {
    if (this.descriptor !== STDIN) succeeds(() => fs.closeSync(this.descriptor));
  }

  /** A reader sees the old file or the new one, never a part. Links, mode and owner stay. */
  replace(bytes: Uint8Array, backup: string | undefined): "replaced" | "changed" | "backupExists" {
    if (backup !== undefined && fs.lstatSync(backup, { throwIfNoEntry: false })) return "backupExists";
    const target = fs.realpathSync(this.path);
    const draft = join(dirname(target), `.toolbatch-${crypto.randomUUID()}`);
    try {
      fs.writeFileSync(draft, bytes, { flag: "wx", mode: 0o600, flush: true });
      // Only root may give a file away; anyone else becomes its owner, as with an editor.
      succeeds(() => fs.chownSync(draft, Number(this.status.uid), Number(this.status.gid)));
      fs.chmodSync(draft, Number(this.status.mode));
      if (backup !== undefined) fs.copyFileSync(target, backup, fs.constants.COPYFILE_EXCL);
      if (identity(fs.statSync(target, { bigint: true })) !== identity(this.status)) {
        if (backup !== undefined) fs.rmSync(backup);
        return "changed";
      }
      fs.renameSync(draft, target);
      return "replaced";
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }
}
