import { prepare } from "../../components/canvas";
import type { TimelineController } from "./controller";
import { GROUP_HEIGHT } from "./lanes";
import { AXIS_HEIGHT, paintAxis, paintLanes } from "./paint";
import { bandsInSight, tilesAcross } from "./scene";

const TITLE_HEIGHT = 24;
const RATIO = 2;
/** Browsers refuse a canvas of more than 16,384 pixels a side. */
const TALLEST = 8000;

/** Saves the current window as a PNG, with every unfolded lane and not only those in sight. */
export async function savePicture(controller: TimelineController): Promise<void> {
  const scene = { ...controller.unscrolledScene(TALLEST), ratio: RATIO };
  const { colours, sight } = scene;
  const keys = tilesAcross(scene, bandsInSight(scene), 1);
  await Promise.all([
    scene.tiles.loadAll(keys),
    scene.lit?.loadAll(keys),
    ...scene.wrong.map((store) => store.loadAll(keys)),
  ]);

  const [canvas, top, width] = [
    document.createElement("canvas"),
    TITLE_HEIGHT + AXIS_HEIGHT,
    controller.namesWidth + scene.width,
  ];
  const context = prepare(canvas, width, top + sight.height, RATIO);
  context.fillStyle = colours.surface;
  context.fillRect(0, 0, width, top + sight.height);
  const within = (y: number, height: number, paint: () => void) => {
    context.save();
    context.translate(controller.namesWidth, y);
    context.beginPath();
    context.rect(0, 0, scene.width, height);
    context.clip();
    paint();
    context.restore();
  };
  within(TITLE_HEIGHT, AXIS_HEIGHT, () => paintAxis(context, scene));
  within(top, sight.height, () => paintLanes(context, scene));

  const write = (text: string, x: number, y: number, weight: number, room: number) => {
    Object.assign(context, { font: `${weight} 11px ${colours.font}`, fillStyle: colours.text, textBaseline: "middle" });
    context.fillText(text, x, y, room);
  };
  const { parts, alignment } = controller.layout;
  const labels = new Set<string>(parts.map((part) => part.provenance).filter((it) => it !== "recorded"));
  if (alignment.state === "unaligned") labels.add(alignment.state);
  write([controller.board, ...labels].join(" · "), 8, TITLE_HEIGHT / 2 + 2, 600, width);
  for (const { lane, y, rowHeight } of [...sight.pinned, ...sight.lanes]) {
    if (rowHeight >= 11) write(lane.name, 20, top + y + rowHeight / 2, 400, controller.namesWidth - 24);
  }
  for (const { group, y } of sight.groups) {
    context.fillStyle = colours.raised;
    context.fillRect(0, top + y, width, GROUP_HEIGHT);
    write(group.title, 8, top + y + GROUP_HEIGHT / 2, 600, width);
  }
  const picture = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
  if (picture) controller.app.host.save(`${controller.board.replace(/[^\p{L}\p{N}._-]+/gu, "-")}.png`, picture);
}
