// The events of a trace on a canvas. A call and the GPU work that it submitted share a `link`.

const ROW_HEIGHT = 20;
const LABEL_WIDTH = 210;
const AXIS_HEIGHT = 22;

function layOutTracks({ tracks, names }) {
  let top = AXIS_HEIGHT;
  for (const track of tracks) {
    const flat = track.events;
    track.top = top;
    track.events = Array.from({ length: flat.length / 5 }, (_, index) => {
      const [start, duration, name, link, row] = flat.slice(5 * index, 5 * index + 5);
      return { start, end: start + duration, name: names[name], hue: (name * 47 + 205) % 360, link, track, y: top + row * ROW_HEIGHT };
    });
    top += track.rows * ROW_HEIGHT + 6;
  }
  return top;
}

function timelineView(timeline) {
  const height = layOutTracks(timeline);
  const { tracks } = timeline;
  const events = tracks.flatMap((track) => track.events);
  if (events.length === 0) return card("Timeline", remark("The trace has no event to show."));
  const spanOf = (some) => {
    const from = some.reduce((least, event) => Math.min(least, event.start), Infinity);
    const to = some.reduce((most, event) => Math.max(most, event.end), from + 1);
    return { from: from - (to - from) / 25, to: to + (to - from) / 25 };
  };
  const work = events.filter((event) => event.track.gpu).sort((a, b) => a.start - b.start);
  const whole = spanOf(events);
  let view = work.length > 0 ? spanOf(work) : whole;
  let chosen = [];
  const canvas = html("canvas", { tabindex: 0, style: `height:${height}px`, role: "application", "aria-label": "Timeline" });
  const status = html("p", { id: "chosen", role: "status" }, "Click a call or a kernel to see its partner.");
  const xOf = (time) => LABEL_WIDTH + ((time - view.from) * (canvas.clientWidth - LABEL_WIDTH)) / (view.to - view.from);
  const timeAt = (x) => view.from + ((x - LABEL_WIDTH) * (view.to - view.from)) / (canvas.clientWidth - LABEL_WIDTH);
  const describe = (event) => `${event.name}: ${quantity(event.end - event.start, "ns")} at ${(event.start / 1e9).toFixed(6)} s`;

  function drawEvents(pen, track, width) {
    const drawnTo = new Map();
    for (const event of track.events) {
      if (event.start > view.to) break;
      const left = Math.max(xOf(event.start), LABEL_WIDTH);
      const right = Math.min(Math.max(xOf(event.end), left + 1), width);
      if (event.end < view.from || right < (drawnTo.get(event.y) ?? 0) + 0.5) continue;
      drawnTo.set(event.y, right);
      pen.fillStyle = `hsl(${event.hue} ${track.gpu ? 62 : 32}% 68%)`;
      pen.fillRect(left, event.y, Math.max(right - left - 0.5, 1), ROW_HEIGHT - 2);
      const letters = Math.floor((right - left - 6) / 6.8);
      pen.fillStyle = "#10141a";
      if (letters > 2) pen.fillText(event.name.slice(0, letters), left + 3, event.y + 13);
    }
  }

  function draw() {
    const width = canvas.clientWidth;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    const ink = getComputedStyle(canvas).color;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px ui-monospace, monospace";
    const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10((view.to - view.from) / 7)))
      .find((size) => size >= (view.to - view.from) / 7);
    for (let tick = Math.ceil(view.from / step) * step; tick < view.to; tick += step) {
      pen.fillStyle = "#8884";
      pen.fillRect(xOf(tick), 0, 1, height);
      pen.fillStyle = ink;
      pen.fillText(`${(tick / 1e9).toFixed(Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(step)))))} s`, xOf(tick) + 4, 12);
    }
    for (const track of tracks) {
      pen.fillStyle = ink;
      pen.fillText(track.title, 0, track.top + 13, LABEL_WIDTH - 8);
      drawEvents(pen, track, width);
    }
    pen.strokeStyle = ink;
    pen.lineWidth = 1.5;
    pen.rect(LABEL_WIDTH, 0, width, height);
    pen.clip();
    for (const event of chosen) {
      pen.strokeRect(xOf(event.start), event.y, Math.max(xOf(event.end) - xOf(event.start), 2), ROW_HEIGHT - 2);
      pen.beginPath();
      pen.moveTo(xOf(chosen[0].start), chosen[0].y + ROW_HEIGHT / 2);
      pen.lineTo(xOf(event.start), event.y + ROW_HEIGHT / 2);
      pen.stroke();
    }
    canvas.dataset.view = `${view.from} ${view.to}`;
  }

  const show = (span) => {
    view = span;
    draw();
  };
  const zoom = (factor, around = (view.from + view.to) / 2) => {
    const width = view.to - view.from;
    const scale = Math.min(Math.max(width * factor, 100), 2 * (whole.to - whole.from) + 100) / width;
    show({ from: around - (around - view.from) * scale, to: around + (view.to - around) * scale });
  };
  const pan = (share) => show({ from: view.from + share * (view.to - view.from), to: view.to + share * (view.to - view.from) });
  const eventAt = ({ offsetX: x, offsetY: y }) => x >= LABEL_WIDTH && tracks.findLast((track) => track.top <= y)?.events
    .findLast((event) => y >= event.y && y < event.y + ROW_HEIGHT && x >= xOf(event.start) - 2 && x <= xOf(event.end) + 2);
  const choose = (event) => {
    const isPartner = (other) => other !== event && other.link === event.link && other.track.process === event.track.process;
    chosen = event ? [event, ...(event.link ? events.filter(isPartner) : [])] : [];
    const more = chosen.length > 4 ? `, and ${chosen.length - 4} more` : "";
    status.textContent = chosen.slice(0, 4).map(describe).join("  ↔  ") + more;
    draw();
  };
  const chooseWork = (step) => {
    const at = work.indexOf(chosen[0]);
    choose(at < 0 ? work.find((event) => event.end >= view.from) : work[at + step] ?? chosen[0]);
    if (chosen.length > 0) show(spanOf(chosen));
  };

  let drag;
  const keys = { "+": () => zoom(0.6), "=": () => zoom(0.6), "-": () => zoom(1 / 0.6), ArrowLeft: () => pan(-0.2),
    ArrowRight: () => pan(0.2), n: () => chooseWork(1), p: () => chooseWork(-1), 0: () => show(whole) };
  fill(canvas, {
    onwheel: (event) => {
      if (event.offsetX < LABEL_WIDTH) return;
      event.preventDefault();
      zoom(Math.exp(event.deltaY / 400), timeAt(event.offsetX));
    },
    onpointerdown: (event) => (drag = { x: event.offsetX, moved: 0 }),
    onpointermove: (event) => {
      const under = event.buttons === 0 && eventAt(event);
      showTip(under && describe(under), event.clientX, event.clientY + 8);
      if (event.buttons === 0 || !drag) return;
      pan((drag.x - event.offsetX) / (canvas.clientWidth - LABEL_WIDTH));
      drag = { x: event.offsetX, moved: drag.moved + Math.abs(drag.x - event.offsetX) };
    },
    onclick: (event) => drag?.moved > 3 || choose(eventAt(event)),
    onkeydown: (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    },
  }, []);
  new ResizeObserver(draw).observe(canvas);
  document.addEventListener("themed", draw);
  const button = (title, onclick) => html("button", { class: "control", onclick }, title);
  return html("section", { class: "card" },
    html("div", { class: "toolbar" }, html("h2", {}, "Timeline"), button("Zoom in", keys["+"]), button("Zoom out", keys["-"]),
      work.length > 0 && button("GPU work", () => show(spanOf(work))), button("Whole run", keys[0])),
    html("div", { class: "scroll", style: "max-height:70vh" }, canvas), status,
    remark("Scroll to zoom and drag to pan, or press + − ← →. n and p step through the GPU's work."),
    timeline.leftOut > 0 && remark(`The ${plainNumber(timeline.leftOut)} shortest events are left out: choose a stretch with --time, or use --perfetto.`));
}
