const report = readData("data");

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  document.dispatchEvent(new Event("themed"));
}

fill(document.body, {}, [
  html("header", {},
    html("div", {}, html("h1", {}, html("b", {}, "kprof"), html("code", {}, report.command)),
      remark([report.summary ?? report.gpus.join(", "), report.host, report.started].filter(Boolean).join(" · "))),
    html("button", { class: "control", id: "theme", onclick: switchTheme, style: "white-space:nowrap" }, "Light or dark")),
  report.messages.map(({ severity, text, way_out: wayOut }) =>
    html("p", { class: `message ${severity}` }, `${text}. `, html("span", { class: "faint" }, wayOut))),
  html("main", {}, report.timeline ? [timelineView(report.timeline), report.tables.map(dataTable)] : profileView(report)),
  tip,
]);
