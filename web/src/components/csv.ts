// CSV by the rules of `crates/formats/src/exports/csv.rs`: no text is a spreadsheet's formula.

export type Cell = string | number | null;

const ESCAPES: Record<string, string> = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\0": "\\0" };

function field(cell: Cell): string {
  if (typeof cell !== "string") return cell === null || !Number.isFinite(cell) ? "" : String(cell);
  const inert = cell
    .replace(/((?:^|;)[\s"]*)([=+\-@＝＋－＠])/g, "$1'$2")
    .replace(/\p{Cc}/gu, (control) => ESCAPES[control] ?? `\\u{${control.charCodeAt(0).toString(16)}}`);
  return /[",]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** With a byte order mark, without which Excel would not read `µs` as UTF-8. */
export function csv(rows: Cell[][]): Blob {
  return new Blob(["\uFEFF", ...rows.map((row) => `${row.map(field).join(",")}\n`)], { type: "text/csv" });
}
