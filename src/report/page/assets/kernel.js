// All about one kernel and shape.

function findingView({ title, worth, gain, evidence, change, link, place, code }) {
  return html("div", { class: worth ? "finding worth" : "finding" },
    html("p", {}, html("b", {}, title), gain && html("span", { class: worth ? "warm" : "faint" }, ` — ${gain}`)),
    place && html("p", {}, html("code", { class: "faint" }, `${place}  `), html("code", {}, code)),
    html("p", {}, evidence),
    html("p", {}, change, " ", link.startsWith("https://") && html("a", { href: link, rel: "noreferrer" }, "Read more")));
}

function sourceView(source) {
  if (source.files.length === 0) {
    return remark(source.ran ? "The kernel has no line information. Compile it with -lineinfo." : "No instruction was counted.");
  }
  const measure = source.samples > 0 ? "samples" : "instructions";
  const hottest = source.files.reduce((most, file) => file.lines.reduce((m, line) => Math.max(m, line[measure] ?? 0), most), 1);
  const counts = [
    ["Instructions", "Executed by whole warps.", "instructions"], ["Excess sectors", "Global sectors beyond perfect coalescing.", "sectors"],
    ["Conflicts", "Shared memory wavefronts beyond the fewest possible.", "conflicts"], ["Divergent", "Branches at which a warp split.", "divergent"],
  ].filter(([, , key]) => source.files.some((file) => file.lines.some((line) => line[key])));
  const columns = [
    ["Time", "The share of warp samples that the line caused, or with no samples its share of instructions."],
    ["Stall", "What the line makes warps wait for most."], ["Line"], ["Source"], ...counts];
  const count = (number) => html("td", { class: "number" }, number ? plainNumber(number) : "");
  const row = (line, index, lines) => html("tr", {
    class: index > 0 && lines[index - 1].number + 1 !== line.number ? "gap" : null,
    style: `background:color-mix(in srgb, var(--warm) ${(38 * (line[measure] ?? 0)) / hottest}%, transparent)`,
  }, html("td", { class: "number" }, line[measure] ? `${((100 * line[measure]) / source[measure]).toFixed(1)}%` : ""),
  html("td", { class: "shape" }, (line.stall ?? "").replaceAll("_", " ")),
  html("td", { class: "number faint" }, line.number), html("td", { class: "code" }, line.text),
  counts.map(([, , key]) => count(line[key])));
  const heat = (file) => file.lines.reduce((sum, line) => sum + (line[measure] ?? 0), 0);
  return source.files.toSorted((a, b) => heat(b) - heat(a)).map(({ path, problem, lines }) => [
    html("p", {}, html("code", {}, path), problem && html("span", { class: "faint" }, ` (${problem})`)),
    html("table", { class: "source" },
      html("thead", {}, html("tr", {}, columns.map(([title, hint]) => html("th", { "data-tip": hint, scope: "col" }, title)))),
      html("tbody", {}, lines.map(row)))]);
}

function kernelView(data, row) {
  const heading = html("h2", {}, row.name, html("span", { class: "shape" }, `  grid ${row.grid}  block ${row.block}`));
  if (row.detail === undefined) {
    return [heading, remark("Only the 300 longest rows hold their details. Select this kernel with kprof report -k NAME --html FILE.")];
  }
  const detail = readData(`detail${row.detail}`);
  const value = (name) => detail.values[name]?.median;
  const explain = (name) => {
    const { description, raw } = data.metrics[name] ?? {};
    if (description === undefined) return "It was not collected: profile with --set full.";
    const { why, note, range } = detail.values[name] ?? {};
    const spread = range && `From ${range.map((end) => quantity(end, data.metrics[name].unit)).join(" to ")}.`;
    return [description, why && `No value: ${why}.`, note, spread, raw || name].filter(Boolean).join("\n");
  };
  const metricRow = ({ name, depth }, withBar) => {
    const { label, unit } = data.metrics[name];
    const { median, texts, why, note } = detail.values[name] ?? { why: "" };
    const text = median !== undefined ? quantity(median, unit) : texts?.join(" or ") ?? "n/a";
    return html("tr", {},
      html("td", { style: `padding-left:${depth * 1.1}rem` }, html("span", { tabindex: 0, "data-tip": explain(name) }, label)),
      html("td", { class: why === undefined ? "number" : "number faint", "data-tip": why || note || null },
        note && html("span", { class: "warm" }, "(!) "), text, withBar && unit === "%" && bar(median / 100, "wide")));
  };
  const metricTable = (rows, withBar) => html("table", { class: "plain" }, html("tbody", {}, rows.map((entry) => metricRow(entry, withBar))));
  const lacking = (section, name) =>
    remark(detail.values[name]?.why ? `No value: ${detail.values[name].why}.` : `Profile with --section ${section} to see this.`);
  const stalls = data.sections.find(({ id }) => id === "stalls")?.rows.filter(({ name }) => !(value(name) < 0.5));
  const worth = detail.advice.filter((finding) => finding.worth);
  const shown = worth.length > 0 ? worth : detail.advice.slice(0, 1);
  const rest = detail.advice.filter((finding) => !shown.includes(finding));
  return [
    heading, html("p", { class: "faint" }, html("code", {}, detail.signature), ` on ${detail.gpu}`),
    Object.entries(detail.unmeasured).map(([why, count]) => html("p", { class: "message warning" }, `${count} not measured: ${why}`)),
    shown.length > 0 && card("Advice", shown.map(findingView), rest.length > 0 &&
      html("details", { style: "margin-top:.75rem" }, html("summary", { class: "faint" }, `${rest.length} more, with little or nothing to gain`), rest.map(findingView))),
    html("div", { class: "cards" },
      card("Roofline", roofline(value) ?? lacking("roofline", "flop_rate")),
      card("Memory", memoryDiagram(value, explain) ?? lacking("memory-caches", "l2_bytes"))),
    card("Source", detail.source ? sourceView(detail.source) : lacking("source")),
    card("Theoretical occupancy", detail.curves.length > 0 ? html("div", { class: "curves" }, detail.curves.map(occupancyCurve))
      : remark("The occupancy calculator does not know this GPU.")),
    card("Where warps' cycles go", stalls ? html("div", { style: "max-width:40rem" }, metricTable(stalls, true)) : lacking("stalls")),
    html("div", { class: "flow" }, data.sections.map(({ title, rows }) => card(title, metricTable(rows, false)))),
  ];
}
