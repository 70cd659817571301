// Shows dropped files to the engine as a file system. They are read piece by piece, and never copied whole.

import { Directory, Fd, Inode, PreopenDirectory, wasi } from "@bjorn3/browser_wasi_shim";

/** Only workers have it. */
declare const FileReaderSync: new () => { readAsArrayBuffer: (blob: Blob) => ArrayBuffer };

/** Each read is a call to another process, so the pieces grow while a file is read in order. */
const [LEAST_PIECE, LARGEST_PIECE] = [64 << 10, 4 << 20];

class Status extends wasi.Filestat {
  /** The shim writes the three times at the wrong offsets. */
  override write_bytes(view: DataView, address: number): void {
    super.write_bytes(view, address);
    view.setBigUint64(address + 32, this.size, true);
    for (const offset of [40, 48, 56]) view.setBigUint64(address + offset, this.mtim, true);
  }
}

class DroppedFile extends Inode {
  constructor(readonly content: File) {
    super();
  }

  override path_open(): { ret: number; fd_obj: Fd } {
    return { ret: wasi.ERRNO_SUCCESS, fd_obj: new Reader(this) };
  }

  override stat(): wasi.Filestat {
    const status = new Status(this.ino, wasi.FILETYPE_REGULAR_FILE, BigInt(this.content.size));
    status.mtim = BigInt(Math.max(this.content.lastModified, 0)) * 1_000_000n;
    return status;
  }
}

class Reader extends Fd {
  private position = 0;
  private piece = new Uint8Array();
  private pieceStart = 0;

  constructor(private readonly file: DroppedFile) {
    super();
  }

  override fd_filestat_get(): { ret: number; filestat: wasi.Filestat } {
    return { ret: wasi.ERRNO_SUCCESS, filestat: this.file.stat() };
  }

  override fd_seek(offset: bigint, whence: number): { ret: number; offset: bigint } {
    let origin = 0;
    if (whence === wasi.WHENCE_CUR) origin = this.position;
    if (whence === wasi.WHENCE_END) origin = this.file.content.size;
    if (origin + Number(offset) < 0) return { ret: wasi.ERRNO_INVAL, offset: 0n };
    this.position = origin + Number(offset);
    return this.fd_tell();
  }

  override fd_tell(): { ret: number; offset: bigint } {
    return { ret: wasi.ERRNO_SUCCESS, offset: BigInt(this.position) };
  }

  override fd_read(size: number): { ret: number; data: Uint8Array } {
    const pieceEnd = this.pieceStart + this.piece.length;
    const isInPiece = this.position >= this.pieceStart && this.position < pieceEnd;
    if (!isInPiece && this.position < this.file.content.size) {
      const ahead = this.position === pieceEnd ? Math.min(this.piece.length * 2, LARGEST_PIECE) : 0;
      const wanted = this.file.content.slice(this.position, this.position + Math.max(size, ahead, LEAST_PIECE));
      try {
        this.piece = new Uint8Array(new FileReaderSync().readAsArrayBuffer(wanted));
        this.pieceStart = this.position;
      } catch {
        // A browser refuses a file that has changed since it was dropped.
        return { ret: wasi.ERRNO_IO, data: new Uint8Array() };
      }
    }
    const start = this.position - this.pieceStart;
    const data = this.piece.subarray(start, start + size);
    this.position += data.length;
    return { ret: wasi.ERRNO_SUCCESS, data };
  }
}

export class RootFolder extends PreopenDirectory {
  constructor() {
    super("/", new Map());
  }

  add(path: string, content: File): void {
    const folders = path.split("/").filter((part) => part !== "");
    const name = folders.pop() ?? "";
    let parent = this.dir;
    for (const folder of folders) {
      const known = parent.contents.get(folder);
      const child = known instanceof Directory ? known : new Directory([]);
      parent.contents.set(folder, child);
      parent = child;
    }
    parent.contents.set(name, new DroppedFile(content));
  }

  /** `realpath` takes this error to mean that the file exists and is no link. */
  override path_readlink(path: string): { ret: number; data: null } {
    return { ret: this.path_filestat_get(0, path).ret || wasi.ERRNO_INVAL, data: null };
  }
}
