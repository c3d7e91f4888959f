// A trace's events, in typed arrays. An event is {row, index}.

function runningSums(steps) {
  const sums = new Float64Array(steps.length);
  for (let index = 0, sum = 0; index < steps.length; ++index) sums[index] = sum += steps[index];
  return sums;
}

// The first index whose value is above `limit`, in values that never fall.
export function firstAbove(values, limit, low = 0) {
  for (let high = values.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (values[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Stretches of time in order of their starts, each with a weight that is spread evenly over it.
export class Stretches {
  constructor({ starts, durations }) {
    this.length = starts.length;
    this.starts = runningSums(starts);
    this.ends = this.starts.map((start, index) => start + durations[index]);
    // The latest end so far, which unlike the ends never falls.
    this.reach = this.ends.slice();
    for (let index = 1; index < this.length; ++index) this.reach[index] = Math.max(this.reach[index], this.reach[index - 1]);
  }

  // What no earlier stretch covers of one.
  ownStart(index) {
    return index === 0 ? this.starts[0] : Math.max(this.starts[index], this.reach[index - 1]);
  }

  // Returns before(time): the sum of `density(index)` over all covered time until then.
  integral(density) {
    const sums = new Float64Array(this.length + 1);
    for (let index = 0; index < this.length; ++index) {
      sums[index + 1] = sums[index] + density(index) * (this.reach[index] - this.ownStart(index));
    }
    return (time) => {
      const index = firstAbove(this.reach, time);
      return sums[index] + (index < this.length ? density(index) * Math.max(0, time - this.ownStart(index)) : 0);
    };
  }
}

class Row extends Stretches {
  constructor(described, track) {
    super(described);
    const { names, facts, links, gpuTimes, counts, busy } = described;
    Object.assign(this, { track, names, facts, gpuTimes, counts, busy, links: links && runningSums(links) });
    this.busyBefore = this.integral((index) => this.busyShare(index));
  }

  // Below 1 only for merged events.
  busyShare(index) {
    return this.counts?.[index] > 1 ? this.busy[index] / (this.ends[index] - this.starts[index] || 1) : 1;
  }

  // The event that holds the time, or else the nearest within `slack`.
  eventAt(time, slack) {
    const next = firstAbove(this.starts, time);
    const holder = next > 0 && this.ends[next - 1] < time ? firstAbove(this.reach, time) : next - 1;
    const distance = (index) => Math.max(this.starts[index] - time, time - this.ends[index], 0);
    const [index] = [holder, next - 1, next].filter((any) => distance(any) <= slack).sort((a, b) => distance(a) - distance(b));
    return index === undefined ? undefined : { row: this, index };
  }
}

export const startOf = ({ row, index }) => row.starts[index];
export const endOf = ({ row, index }) => row.ends[index];

export class Events {
  constructor({ tracks, names, facts, counters }) {
    this.names = names;
    this.facts = facts;
    this.tracks = tracks.map((described) => {
      const track = { ...described, isGpu: ["stream", "paging", "queue"].includes(described.lane) };
      track.rows = described.rows.map((row) => new Row(row, track));
      return track;
    });
    this.rows = this.tracks.flatMap((track) => track.rows);
    this.rows.forEach((row, number) => (row.number = number));
    this.gpuRows = this.rows.filter((row) => row.track.isGpu);
    this.counters = counters.flatMap((gpu) => {
      const samples = new Stretches(gpu);
      return gpu.series.map(({ title, percents }) => ({
        title,
        sampledBefore: samples.integral((index) => (percents[index] < 0 ? 0 : 1)),
        loadBefore: samples.integral((index) => Math.max(0, percents[index])),
      }));
    });
  }

  nameOf({ row, index }) {
    return this.names[row.names[index]];
  }

  factsOf({ row, index }) {
    return this.facts[row.facts?.[index] ?? 0];
  }

  // Whether counters cover nearly all of it; samples have small pauses between them.
  isSampled(event) {
    const [from, to] = [startOf(event), endOf(event)];
    return this.counters.some(({ sampledBefore }) => sampledBefore(to) - sampledBefore(from) > 0.9 * (to - from));
  }

  // Of the rows, from the first start to the last end.
  static extentOf(rows) {
    return { from: Math.min(...rows.map((row) => row.starts[0])), to: Math.max(...rows.map((row) => row.reach.at(-1))) };
  }

  // The pause of a track around a time, if it has events on both sides.
  static gapAt(track, time) {
    let [from, to] = [-Infinity, Infinity];
    for (const row of track.rows) {
      const next = firstAbove(row.starts, time);
      from = Math.max(from, row.reach[next - 1] ?? from);
      to = Math.min(to, row.starts[next] ?? to);
    }
    return from <= time && Number.isFinite(to - from) ? { from, to } : undefined;
  }

  // For a call its GPU work, for GPU work its call, and for a range the GPU work of the calls within it.
  partnersOf(event) {
    const { row, index } = event;
    const { lane, process, number } = row.track;
    const rowsOf = (wanted) => this.rows.filter((any) => any.links && any.track.process === process && any.track.lane === wanted);
    const links = new Set([row.links?.[index]]);
    if (lane === "ranges") {
      for (const calls of rowsOf("cuda").filter((any) => any.track.number === number || this.factsOf(event).spansThreads)) {
        for (let at = firstAbove(calls.starts, startOf(event) - 1); calls.starts[at] < endOf(event); ++at) links.add(calls.links[at]);
      }
    }
    links.delete(0);
    const partners = [];
    for (const other of rowsOf({ stream: "cuda", cuda: "stream", ranges: "stream", queue: "api", api: "queue" }[lane])) {
      other.links.forEach((any, at) => links.has(any) && partners.push({ row: other, index: at }));
    }
    return partners;
  }
}
