// The kernels of a profile, ranked by time.

const PAGE_ROWS = 200;
const KERNEL_COLUMNS = [
  { title: "Kernel", key: (row) => row.name },
  { title: "Grid, block", key: (row) => row.grid + row.block },
  { title: "Launches", number: true, key: (row) => row.launches },
  { title: "Median", number: true, key: (row) => row.median ?? -1, hint: "The duration of one launch." },
  { title: "Total time", number: true, key: (row) => row.time ?? -1, hint: "Of the launches that were measured." },
  { title: "Bottleneck", key: (row) => row.bottleneck?.name ?? "",
    hint: "The busiest unit, with its share of its peak. Latency: none reaches 60%." },
  { title: "Top advice", key: (row) => -(row.advice?.worth ? row.advice.saved : 0), hint: "What could save most time." },
];

function profileView(data) {
  const state = { rows: data.kernels, filter: "", limit: PAGE_ROWS, current: undefined };
  const order = { column: 4, descending: true };
  const longest = data.kernels.reduce((most, row) => Math.max(most, row.time ?? 0), 0);
  const total = data.kernels.reduce((sum, row) => sum + (row.time ?? 0), 0);
  const body = html("tbody");
  const footer = html("p", { class: "faint", role: "status" });
  const kernel = html("div", { id: "kernel" });

  const open = (row, element) => {
    body.querySelector("[aria-current]")?.removeAttribute("aria-current");
    element?.setAttribute("aria-current", "true");
    state.current = row;
    kernel.replaceChildren();
    fill(kernel, {}, kernelView(data, row));
  };
  const onKey = (event) => {
    const rows = [...body.querySelectorAll("tr[tabindex]")];
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0, " ": 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const next = rows[rows.indexOf(event.currentTarget) + step];
    next?.focus();
    next?.click();
  };
  const rowView = (row) => html("tr", {
    tabindex: 0, "aria-current": row === state.current ? "true" : null, onkeydown: onKey,
    onclick: (event) => open(row, event.currentTarget),
  }, html("td", { class: "code" }, row.name), html("td", { class: "shape" }, `${row.grid} ${row.block}`.replaceAll(/(, 1)+\)/g, ")")),
  html("td", { class: "number" }, plainNumber(row.launches)),
  html("td", { class: "number" }, row.median === undefined ? "n/a" : quantity(row.median, "ns")),
  html("td", { class: "number", "data-tip": row.time && `${quantity((100 * row.time) / total, "%")} of all kernel time` },
    row.time === undefined ? "n/a" : quantity(row.time, "ns"), bar(row.time / longest)),
  html("td", { style: "white-space:nowrap" }, row.bottleneck?.name, html("span", { class: "faint" }, row.bottleneck && row.bottleneck.name !== "Latency" && ` ${row.bottleneck.percent.toFixed(0)}%`)),
  row.unmeasured ? html("td", { class: "faint", "data-tip": row.unmeasured }, "Not measured")
    : html("td", { class: row.advice?.worth ? null : "faint" },
      row.advice && (row.advice.worth || !row.advice.saved ? row.advice.title : "Little to gain"),
      row.advice?.worth && html("span", { class: "warm", style: "white-space:nowrap" }, ` −${quantity(row.advice.saved, "ns")}`)));

  const sorted = () => {
    const { key } = KERNEL_COLUMNS[order.column];
    const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
    const rows = state.rows.filter((row) => `${row.name} ${row.range ?? ""} ${row.advice?.title ?? ""}`.toLowerCase().includes(state.filter));
    const ranges = new Map();
    for (const row of rows) ranges.set(row.range, (ranges.get(row.range) ?? 0) + (row.time ?? 0));
    rows.sort((a, b) => ranges.get(b.range) - ranges.get(a.range) || compare(a.range ?? "", b.range ?? "") ||
      (order.descending ? -1 : 1) * compare(key(a), key(b)));
    return { rows, ranges };
  };
  const redraw = () => {
    const { rows, ranges } = sorted();
    state.current ??= rows[0];
    body.replaceChildren();
    fill(body, {}, rows.slice(0, state.limit).map((row, index) => [
      row.range !== rows[index - 1]?.range && html("tr", { class: "group" }, html("td", { colspan: KERNEL_COLUMNS.length },
        row.range || "Outside every range", html("span", { class: "faint" }, `  ${quantity(ranges.get(row.range), "ns")}`))),
      rowView(row)]));
    const more = () => {
      state.limit += 5 * PAGE_ROWS;
      redraw();
    };
    footer.replaceChildren();
    fill(footer, {}, [rows.length === 0 ? "No kernel matches." : `${plainNumber(rows.length)} ${rows.length === 1 ? "row" : "rows"} `, rows.length > state.limit &&
      html("button", { class: "control", onclick: more }, "Show more")]);
  };

  const groupings = [["By kernel", data.kernels], ["By NVTX range", data.byRange]].map(([title, rows]) => html("button", {
    class: "control", "aria-pressed": String(rows === state.rows), "aria-disabled": String(!rows), style: rows ? null : "opacity:.55",
    "data-tip": rows ? null : "The report has no ranges: profile with --nvtx.",
    onclick: (event) => {
      if (!rows) return;
      for (const button of groupings) button.setAttribute("aria-pressed", String(button === event.currentTarget));
      state.rows = rows;
      redraw();
    },
  }, title));
  const filter = html("input", {
    class: "control", type: "search", placeholder: "Filter", "aria-label": "Filter kernels",
    oninput: () => {
      state.filter = filter.value.trim().toLowerCase();
      redraw();
    },
  });
  redraw();
  if (state.current) open(state.current, body.querySelector("tr[tabindex]"));
  return [html("section", { class: "card", id: "kernels" }, html("div", { class: "toolbar" }, html("h2", {}, "Kernels"), filter, groupings),
    html("div", { class: "scroll" }, html("table", {}, sortingHeader(KERNEL_COLUMNS, order, redraw), body)), footer),
  data.tables.map(dataTable), kernel];
}
