// CPU samples as a flame graph, with the outermost functions on top. A click on a function fills the width with it.

import { address, go, onAddress } from "kprof/address.js";
import { button, html, refill, remark } from "kprof/elements.js";
import { duration, share } from "kprof/units.js";

const NARROWEST = 0.002;
const ROW_PX = 18;

// Each node follows its parent. Gives each the time before it in its row.
function placed(nodes) {
  const ends = [0];
  return nodes.map(([depth, total, name, module], index) => {
    const start = ends[depth];
    ends[depth] += total;
    ends[depth + 1] = start;
    return { index, depth, start, total, name, module };
  });
}

function hueOf(text) {
  let hue = 0;
  for (const letter of text) hue = (31 * hue + letter.codePointAt(0)) % 360;
  return hue;
}

export function flameCard({ key, title, total, nodes }) {
  const all = placed(nodes);
  const graph = html("div", { class: "flame" });
  const whole = { depth: -1, start: 0, total };
  let drawn;
  const draw = () => {
    const focus = all[Number(address[key])] ?? whole;
    if (focus === drawn) return;
    drawn = focus;
    const hadFocus = graph.contains(document.activeElement);
    const shown = all.filter((node) => node.total >= NARROWEST * focus.total && node.start < focus.start + focus.total && node.start + node.total > focus.start);
    const boxes = shown.map((node) => {
      const left = Math.max(0, (node.start - focus.start) / focus.total);
      const about = `${node.name}\n${node.module ? `${node.module}\n` : ""}${duration(node.total)}, ${share((100 * node.total) / total)} of all`;
      const style = `left:${100 * left}%;width:${100 * Math.min(1, node.total / focus.total)}%;top:${node.depth * ROW_PX}px;--hue:${hueOf(node.module)}`;
      return html("button", { style, "data-tip": about, "aria-label": about, class: node.depth < focus.depth ? "caller" : null, onclick: () => go({ [key]: node.index }) }, node.name);
    });
    refill(graph, html("div", { style: `height:${(1 + Math.max(...shown.map((node) => node.depth))) * ROW_PX}px` }, boxes));
    if (hadFocus) boxes[shown.indexOf(focus)]?.focus();
  };
  onAddress(draw);
  draw();
  return html("section", { class: "card", id: key },
    html("div", { class: "toolbar" }, html("h3", {}, title), button("Show all", () => go({ [key]: null }))),
    remark(`${duration(total)} on the CPU, by thread name. Widths are time, and colours are modules or files.`), graph);
}
