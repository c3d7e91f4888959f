// A kernel's drawings. `value(name)` is a metric's median, or undefined.

// Axes in a box. A scale is {ticks, label, title, log}; its first and last ticks are its ends.
function plot(width, height, across, up, description) {
  const box = { left: 46, right: width - 14, top: 10, bottom: height - 38 };
  const position = ({ ticks, log }, from, to) => {
    const warp = log ? Math.log10 : (value) => value;
    return (value) => from + ((to - from) * (warp(value) - warp(ticks[0]))) / (warp(ticks.at(-1)) - warp(ticks[0]));
  };
  const x = position(across, box.left, box.right);
  const y = position(up, box.bottom, box.top);
  const node = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    up.ticks.map((tick) => [
      svg("line", { class: "grid", x1: box.left, x2: box.right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: box.left - 6, y: y(tick) + 4, "text-anchor": "end" }, up.label(tick))]),
    across.ticks.map((tick) => svg("text", { x: x(tick), y: box.bottom + 16, "text-anchor": "middle" }, across.label(tick))),
    svg("text", { x: (box.left + box.right) / 2, y: height - 4, "text-anchor": "middle" }, across.title));
  const line = (points, attributes = {}) => node.appendChild(
    svg("polyline", { class: "curve", ...attributes, points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }));
  const dot = (a, b, text, style) =>
    node.append(svg("circle", { class: "dot", cx: x(a), cy: y(b), r: 5.5, style, tabindex: 0, "data-tip": text }));
  return { node, line, dot, x, y };
}

function decades(values) {
  const first = Math.floor(Math.log10(Math.min(...values)));
  const last = Math.max(first + 1, Math.ceil(Math.log10(Math.max(...values))));
  return Array.from({ length: last - first + 1 }, (_, index) => 10 ** (first + index));
}

const LEVELS = [["dram", "DRAM", "--accent"], ["l2", "L2", "--good"], ["l1", "L1", "--warm"]];
const PRECISIONS = ["fp64", "fp32", "fp16", "tensor_fp64", "tensor_tf32", "tensor_fp16", "tensor_bf16", "tensor_fp8", "tensor_fp4"];

function roofline(value) {
  const rate = value("flop_rate");
  if (rate === undefined) return undefined;
  const levels = LEVELS.filter(([id]) => value(`${id}_intensity`) > 0 && value(`${id}_peak_bandwidth`) > 0);
  const used = PRECISIONS.filter((id) => value(`${id}_rate`) > 0 && value(`${id}_peak`) > 0);
  if (levels.length === 0 || used.length === 0) return remark("The kernel does no floating-point arithmetic.");
  const main = used.reduce((best, id) => (value(`${id}_rate`) > value(`${best}_rate`) ? id : best));
  const peak = value(`${main}_peak`);
  const xs = decades(levels.flatMap(([id]) => [value(`${id}_intensity`), (2 * peak) / value(`${id}_peak_bandwidth`)]));
  const ys = decades([rate, 1.5 * peak, peak / 100]);
  const chart = plot(560, 300, { ticks: xs, log: true, label: plainNumber, title: "Floating-point operations per byte" },
    { ticks: ys, log: true, label: (tick) => quantity(tick, "/s").replace("/s", "") }, "Roofline");
  const roof = (bandwidth, top, attributes) => {
    const start = Math.max(xs[0], ys[0] / bandwidth);
    chart.line([[start, Math.min(start * bandwidth, top)], [Math.max(start, top / bandwidth), top], [xs.at(-1), top]], attributes);
  };
  for (const [id, , colour] of levels) {
    const style = `--series:var(${colour})`;
    roof(value(`${id}_peak_bandwidth`), peak, { style });
    const measured = value(`${id}_measured_bandwidth`);
    if (measured) roof(measured, value(`${main}_measured_peak`) ?? peak, { style, class: "curve dashed" });
  }
  for (const [id, name, colour] of levels) {
    const intensity = value(`${id}_intensity`);
    chart.dot(intensity, rate, `${name}: ${quantity(rate, "flop/s")} at ${plainNumber(intensity)} flop/byte`, `--series:var(${colour})`);
  }
  chart.node.append(svg("text", { class: "strong", x: chart.x(xs.at(-1)), y: chart.y(peak) - 7, "text-anchor": "end" },
    `${main.replace("_", " ").toUpperCase()} peak, ${quantity(peak, "flop/s")}`));
  return [chart.node, html("p", { class: "legend faint" },
    levels.map(([, name, colour]) => html("span", { style: `--series:var(${colour})` }, name)),
    "Dots are the kernel, in flop/s.", value("dram_measured_bandwidth") && " Dashed roofs were measured.")];
}

function memoryDiagram(value, explain) {
  if (value("l2_bytes") === undefined && value("dram_bytes") === undefined) return undefined;
  const shown = (name, unit) => (value(name) === undefined ? "n/a" : quantity(value(name), unit));
  const fact = (x, y, name, text, kind) =>
    svg("text", { x, y, "text-anchor": "middle", class: kind, tabindex: 0, "data-tip": explain(name) }, text);
  const unit = (x, y, height, title, ...facts) => [
    svg("rect", { class: "unit", x, y, width: 84, height, rx: 6 }),
    svg("text", { class: "strong", x: x + 42, y: y + height / 2 - 8 * facts.length + 4, "text-anchor": "middle" }, title),
    facts.map(([name, word], index) =>
      fact(x + 42, y + height / 2 - 8 * facts.length + 22 + 16 * index, name, `${value(name) > 0 && value(name) < 1 ? "<1%" : shown(name, "%")} ${word}`))];
  const arrow = (from, to, y, name, unitName, scale = 1) => {
    const head = to + Math.sign(from - to) * 7;
    const text = value(name) === undefined ? "n/a" : quantity(scale * value(name), unitName);
    return [svg("path", { class: "curve", d: `M${from} ${y}H${to}M${head} ${y - 5}L${to} ${y}L${head} ${y + 5}`,
      opacity: value(name) ? 1 : 0.3 }), fact((from + to) / 2, y - 9, name, text, "strong")];
  };
  return [svg("svg", { viewBox: "0 0 590 270", role: "img", "aria-label": "Traffic between the levels of memory" },
    unit(1, 10, 250, "Kernel", ["compute_throughput", "busy"]),
    unit(169, 10, 140, "L1", ["l1_hit_rate", "hits"], ["l1_throughput", "busy"]),
    unit(169, 170, 90, "Shared", ["shared_utilization", "busy"]),
    unit(337, 10, 140, "L2", ["l2_hit_rate", "hits"], ["l2_throughput", "busy"]),
    unit(505, 10, 140, "DRAM", ["dram_throughput", "busy"]),
    arrow(165, 89, 62, "global_load_sectors", "byte", 32), arrow(89, 165, 116, "global_store_sectors", "byte", 32),
    arrow(165, 89, 203, "shared_load_wavefronts", ""), arrow(89, 165, 243, "shared_store_wavefronts", ""),
    arrow(333, 257, 62, "l2_to_l1_bytes", "byte"), arrow(257, 333, 116, "l1_to_l2_bytes", "byte"),
    arrow(501, 425, 62, "dram_read_bytes", "byte"), arrow(425, 501, 116, "dram_write_bytes", "byte")),
  remark("Reads flow to the left, and writes to the right. Shared memory counts wavefronts.")];
}

function occupancyCurve({ resource, actual, points }) {
  const last = points.at(-1)[0];
  const step = 2 ** Math.ceil(Math.log2(Math.max(last, 4) / 4));
  const ticks = Array.from({ length: Math.ceil(last / step) + 1 || 2 }, (_, index) => index * step);
  const chart = plot(330, 170, { ticks, label: String, title: resource },
    { ticks: [0, 50, 100], label: (tick) => `${tick}%` }, `Occupancy by ${resource}`);
  chart.line(points.flatMap(([x, y], index) => [[x, y], [points[index + 1]?.[0] ?? x, y]]));
  const rounded = resource.startsWith("Threads") ? 32 * Math.ceil(actual / 32) : Math.ceil(actual);
  const now = (points.findLast(([x]) => x <= rounded) ?? points[0])[1];
  chart.dot(actual, now, `This launch: ${plainNumber(actual)}, for ${quantity(now, "%")}`);
  return chart.node;
}
