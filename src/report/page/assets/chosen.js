// Words for what is chosen on the timeline.

import { code, faint, html, separated } from "kprof/elements.js";
import { endOf, Events, startOf } from "kprof/events.js";
import { briefLine, counted, duration, moment, plainNumber, quantity, shapeOf } from "kprof/units.js";

const LISTED_KERNELS = 3;

function titleOf(events, event) {
  const count = event.row.counts?.[event.index] ?? 1;
  return count > 1 ? `${plainNumber(count)} merged: ${events.nameOf(event) || "several names"}` : events.nameOf(event);
}

function timesOf(event) {
  const { row, index } = event;
  const length = duration(endOf(event) - startOf(event));
  if (row.counts?.[index] > 1) return `${duration(row.busy[index])} within ${length}`;
  const own = `${length} on the ${row.track.isGpu ? "GPU" : "CPU"}`;
  return row.gpuTimes?.[index] >= 0 ? `${own}; its work took ${duration(row.gpuTimes[index])} on the GPU` : own;
}

export const tipFor = (events, event) => `${titleOf(events, event)}\n${timesOf(event)}`;

// `to(way, ...words)` makes a link.
export function eventView(events, event, partners, to) {
  const { grid, block, bytes, error, line, operator, place } = events.factsOf(event);
  const gap = Events.gapAt(event.row.track, startOf(event) - 0.5);
  const partnerLink = (partner) => to({ event: `${partner.row.number}_${partner.index}` }, events.nameOf(partner));
  return [
    html("p", {}, html("b", {}, code(titleOf(events, event))), `: ${timesOf(event)}`),
    html("p", {}, separated([
      faint(`At ${moment(startOf(event))}`),
      gap && faint(`${duration(gap.to - gap.from)} after the last`),
      grid && faint(shapeOf({ grid, block })), bytes && faint(quantity(bytes, "byte")), place && faint(place),
      error && html("span", { class: "bad" }, error),
      partners.length > 0 && (event.row.track.isGpu ? ["launched by ", partnerLink(partners[0])]
        : ["launched ", partnerLink(partners[0]), partners.length > 1 && ` and ${plainNumber(partners.length - 1)} more`]),
      line && to({ line }, briefLine(line)), operator && to({ operator }, operator)], " · "))];
}

export const spanView = ({ from, to }, track) => from === to && !track ? html("p", {}, `At ${moment(from)}`)
  : html("p", {}, html("b", {}, duration(to - from)), track && ` with nothing shown on ${track.title},`, ` from ${moment(from)} to ${moment(to)}`);

export function marksView(marks, { find, name, line, operator }, lines, to) {
  const kernels = (!name && lines.find((any) => any.line === line)?.kernels) || [];
  const kernelLink = (kernel) => [to({ line, name: kernel.name }, kernel.name), ` ${duration(kernel.time)}`];
  return html("p", { id: "marked" }, `${counted(marks.count, "event", "events")} marked: `,
    separated([find ?? name, line && briefLine(line), operator].map((text) => text && code(text)), ", "),
    kernels.length > 0 && [". Its kernels: ", separated(kernels.slice(0, LISTED_KERNELS).map(kernelLink), ", ")],
    kernels.length > LISTED_KERNELS && ` and ${kernels.length - LISTED_KERNELS} more`);
}
