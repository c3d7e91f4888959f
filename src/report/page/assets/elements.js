// Elements, numbers, tables and the tooltip. A report's text only ever becomes text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const readData = (id) => JSON.parse(document.getElementById(id).textContent);

const card = (title, ...children) => html("section", { class: "card" }, html("h3", {}, title), children);
const remark = (text) => html("p", { class: "faint" }, text);
const bar = (share, kind = "") =>
  html("span", { class: `bar ${kind}` }, html("i", { style: `width:${Math.min(100, 100 * share) || 0}%` }));

const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const plainNumber = (value) => (Math.abs(value) >= 1000 ? wholeNumbers : threeDigits).format(value);

function quantity(value, unit) {
  let units = [unit];
  if (unit === "ns") units = ["ns", "µs", "ms", "s"];
  else if (/^byte|^hz$|\/s$/.test(unit)) {
    units = ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit.replace("byte", "B").replace("hz", "Hz"));
  }
  let step = 0;
  for (; step + 1 < units.length && Math.abs(value) >= 999.5; ++step) value /= 1000;
  return plainNumber(value) + (unit === "%" || unit === "" ? unit : ` ${units[step]}`);
}

// Orders texts that start with a number, and perhaps a unit of time, by their size.
function compareTexts(one, other) {
  const size = (text) => {
    const [, digits, unit] = /^(-?[\d.]+) ?(ns|us|ms|s)?( \(.*)?$/.exec(text) ?? [];
    return digits * ({ us: 1e3, ms: 1e6, s: 1e9 }[unit] ?? 1);
  };
  return size(one) - size(other) || one.localeCompare(other);
}

// Column headings that sort. `order` is {column, descending}, and `redraw` is called once it has changed.
function sortingHeader(columns, order, redraw) {
  const cells = columns.map((column, index) => {
    const sort = () => {
      order.descending = order.column === index ? !order.descending : Boolean(column.number);
      order.column = index;
      mark();
      redraw();
    };
    return html("th", { class: column.number ? "number" : null, scope: "col" },
      html("button", { onclick: sort, "data-tip": column.hint || null }, column.title));
  });
  const mark = () => cells.forEach((cell, index) =>
    cell.setAttribute("aria-sort", index !== order.column ? "none" : order.descending ? "descending" : "ascending"));
  mark();
  return html("thead", {}, html("tr", {}, cells));
}

function dataTable({ title, name, columns, rows, note }) {
  const isNumber = (text) => /^(-?[\d.]+( [a-z]+| \(.*)?|n\/a|)$/.test(text);
  columns.forEach((column, index) => (column.number &&= rows.every((row) => isNumber(row[index]))));
  const grouped = (text) => text.replace(/^\d+/, (digits) => wholeNumbers.format(BigInt(digits)));
  const body = html("tbody");
  const order = {};
  const redraw = () => {
    const sign = order.descending ? -1 : 1;
    if (order.column !== undefined) rows.sort((a, b) => sign * compareTexts(a[order.column], b[order.column]));
    body.replaceChildren(...rows.map((row) => html("tr", {}, row.map((text, index) =>
      columns[index].number ? html("td", { class: "number" }, grouped(text)) : html("td", {}, text)))));
  };
  redraw();
  return card([title, name && html("code", { class: "faint" }, ` ${name}`)],
    rows.length > 0 && html("div", { class: "scroll" }, html("table", {}, sortingHeader(columns, order, redraw), body)),
    note && remark(note));
}

const tip = html("div", { id: "tip", role: "tooltip", hidden: "" });

function showTip(text, x, y) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(8, Math.min(x, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${y + tip.offsetHeight + 16 > innerHeight ? y - tip.offsetHeight - 32 : y + 8}px`;
}

for (const type of ["mouseover", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const source = target.closest?.("[data-tip]");
    const box = source?.getBoundingClientRect();
    showTip(source?.dataset.tip, box?.left, box?.bottom);
  });
}
document.addEventListener("keydown", ({ key }) => key === "Escape" && showTip());
