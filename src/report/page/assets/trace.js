// A trace: what matters most, the timeline, and the tables whose rows lead to it.

import { link } from "kprof/address.js";
import { faint, fill, html, separated } from "kprof/elements.js";
import { flameCard } from "kprof/flame.js";
import { summaryView } from "kprof/summary.js";
import { tableCard } from "kprof/table.js";
import { Timeline, toTimeline } from "kprof/timeline.js";
import { briefLine, duration } from "kprof/units.js";

const lineLink = (line, from) => link(toTimeline({ line, from }), html("span", { "data-tip": line }, briefLine(line)));

function leadingRow({ cells, go, group }) {
  const { line, modules, operator, lineShare } = cells[0] ?? {};
  const below = () => [lineShare < 99 && faint(`${lineShare.toFixed(0)}% of it: `),
    separated([line && lineLink(line, go.from), modules && faint(modules), operator && faint(operator)], ", ")];
  return { cells: line || operator ? cells.with(0, { ...cells[0], below }) : cells, go: go && toTimeline(go), group };
}

const leadingCard = (table, index) => tableCard({ name: `table${index}`, ...table, rows: table.rows.map(leadingRow) });

const linesTable = (lines) => ({
  title: "Kernels by the line that launched them", name: "lines",
  columns: [{ title: "Kernel", kind: "name" }, { title: "GPU time", kind: "number", unit: "ns" }, { title: "Launches", kind: "number" }],
  rows: lines.flatMap(({ line, time, kernels }) => {
    const group = html("span", {}, lineLink(line), faint(` ${duration(time)}`));
    return kernels.map((kernel) => ({ cells: [kernel.name, kernel.time, kernel.launches], go: { line, name: kernel.name }, group }));
  }),
});

export function traceView(report, main) {
  const timeline = new Timeline(report);
  const tables = report.lines.length > 0 ? [linesTable(report.lines), ...report.tables] : report.tables;
  fill(main, {}, report.summary && summaryView(report.summary, toTimeline, "Show on the timeline"),
    report.ranking?.slice(0, 1).map(leadingCard), timeline.node, report.ranking?.slice(1).map(leadingCard),
    report.ranking && tables.length > 0 && html("h2", { class: "apart" }, report.selection ? "All that is selected" : "The whole run, with its set-up"),
    report.flames.map(flameCard), tables.map(leadingCard));
  timeline.start();
}
