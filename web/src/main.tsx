// The page of the binary, of VS Code and of an export. The viewer with no install has an entry of its own.

import { root, start } from "./start";

import { render } from "preact";
import { editorHost } from "./host/editor";
import { reasonOf } from "./host/host";
import { recordedHost } from "./host/recorded";
import { Recording } from "./host/recording";
import { serverHost } from "./host/server";
import { t } from "./words/translate";

const editor = typeof acquireVsCodeApi === "undefined" ? null : acquireVsCodeApi();
const packed = document.getElementById("recording")?.textContent;
if (packed) {
  Recording.unpack(packed).then(
    (recording) => start(recordedHost(recording)),
    (error) => render(<p class="empty failed">{t`This page cannot be read: ${reasonOf(error)}`}</p>, root),
  );
} else {
  start(editor ? editorHost(editor) : serverHost(), editor);
}
