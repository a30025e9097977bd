// The run's data, and what follows from it. The files of this folder are joined into one script, in the order of
// explain/page.c. All text reaches the page through `el`, and so stays text.

const LANES = 32;
const run = JSON.parse(document.getElementById("run").textContent);
const launch = run.launch;
const trace = { arrays: [], sites: {}, blocks: [], working: [], ...run.trace };

function el(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "style") node.style.cssText = value;
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return node;
}

const range = (count) => Array.from({ length: count }, (_, i) => i);
const figure = (number) => number.toLocaleString("en-US");
const counted = (count, noun, plural = noun + "s") => `${figure(count)} ${count === 1 ? noun : plural}`;
const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);
const hasLane = (mask, lane) => ((mask >>> lane) & 1) === 1;
const lanesOf = (mask) => range(LANES).filter((lane) => hasLane(mask, lane));
const samePlace = (a, b) => Boolean(a && b) && a.file === b.file && a.line === b.line;
const placeOf = (site) => trace.sites[site]?.place ?? null;
const lineName = (place) =>
  !place ? "a library" : place.file === run.files[0]?.name ? `line ${place.line}` : `line ${place.line} of ${place.file}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Geometry

const volume = (size) => size[0] * size[1] * size[2];
const blockCount = launch ? volume(launch.grid) : 0;
const threadCount = launch ? volume(launch.block) : 0;
const warpCount = Math.ceil(threadCount / LANES);
const axesOf = (size) => (size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1);
const sizeText = (size) => (axesOf(size) === 1 ? `${size[0]}` : `dim3(${size.slice(0, axesOf(size)).join(", ")})`);
const launchText = ({ kernel, grid, block }) => `${kernel}<<<${sizeText(grid)}, ${sizeText(block)}>>>`;

function indexText(number, size) {
  const index = [number % size[0], Math.floor(number / size[0]) % size[1], Math.floor(number / size[0] / size[1])];
  return axesOf(size) === 1 ? `${number}` : `(${index.slice(0, axesOf(size)).join(", ")})`;
}

const threadName = ({ block, thread }) =>
  `thread ${indexText(thread, launch.block)}` + (blockCount > 1 ? ` of block ${indexText(block, launch.grid)}` : "");
const warpName = ({ block, warp }) => `warp ${warp}` + (blockCount > 1 ? ` of block ${indexText(block, launch.grid)}` : "");
const warpOfThread = ({ block, thread }) => ({ block, warp: Math.floor(thread / LANES) });

// Values

const bytesOf = (hex) => new DataView(Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16)).buffer);

function halfValue(bits) {
  const exponent = (bits >> 10) & 31, fraction = bits & 1023;
  const size = exponent === 31 ? (fraction ? NaN : Infinity) : (fraction + (exponent ? 1024 : 0)) * 2 ** (Math.max(exponent, 1) - 25);
  return bits >> 15 ? -size : size;
}

const rounded = (number, digits) => `${Number(number.toPrecision(digits))}`;
const TYPES = {
  float: [4, (view, at) => rounded(view.getFloat32(at, true), 6)],
  double: [8, (view, at) => rounded(view.getFloat64(at, true), 9)],
  half: [2, (view, at) => rounded(halfValue(view.getUint16(at, true)), 4)],
  int8: [1, (view, at) => view.getInt8(at)],
  uint8: [1, (view, at) => view.getUint8(at)],
  int16: [2, (view, at) => view.getInt16(at, true)],
  uint16: [2, (view, at) => view.getUint16(at, true)],
  int: [4, (view, at) => view.getInt32(at, true)],
  unsigned: [4, (view, at) => view.getUint32(at, true)],
  int64: [8, (view, at) => view.getBigInt64(at, true)],
  uint64: [8, (view, at) => view.getBigUint64(at, true)],
};

// Bytes of a type that the source did not reveal are shown as they are.
function valueText(array, view, at, size) {
  const [width, read] = TYPES[array?.type] ?? [Infinity];
  if (at + size > view.byteLength) return "?";
  if (size < width) return "0x" + range(size).map((i) => view.getUint8(at + size - 1 - i).toString(16).padStart(2, "0")).join("");
  const parts = range(Math.floor(size / width)).map((i) => read(view, at + i * width));
  return parts.length > 1 ? `{${parts.join(", ")}}` : `${parts[0]}`;
}

const elementSize = (array, accessSize) => array?.element_size || Math.min(accessSize, 4);

// "[3]", "[1][2]" or "[3].y". Where the source did not reveal the size of an element, as with a struct, it is in bytes.
function subscript(array, offset, accessSize) {
  const { columns, element_size: size } = array, bytes = offset - array.start;
  if (!size) return `${bytes < 0 ? "" : "+"}${bytes}B`;
  const index = Math.floor(bytes / size), [width] = TYPES[array.type];
  const member = accessSize === width && width < size ? `.${"xyzw"[(bytes - index * size) / width] ?? "x"}` : "";
  return (columns && index >= 0 ? `[${Math.floor(index / columns)}][${index % columns}]` : `[${index}]`) + member;
}

// Steps

const VERBS = { load: "read", store: "wrote", atomic: "atomically changed" };
const isAccess = (step) => step.kind in VERBS;

// What each lane of a load, store or atomic touched.
function touchesOf(step) {
  const array = trace.arrays[step.array], view = bytesOf(step.values), kept = Math.min(step.size, 16);
  return lanesOf(step.mask).map((lane, i) => {
    const offset = step.offsets[i], stray = hasLane(step.stray, lane);
    const index = array ? subscript(array, offset, step.size) : "";
    const element = !array ? "an invalid address" : array.is_scalar && offset === array.start ? array.name : array.name + index;
    return { lane, offset, stray, index, element, value: stray ? null : valueText(array, view, i * kept, kept) };
  });
}

const touchText = (step, touch) =>
  touch.stray ? `${touch.element}, which is not allowed` : `${touch.element} ${step.kind === "atomic" ? "to" : "="} ${touch.value}`;

const keptBlocks = new Map(trace.blocks.sort((a, b) => a.number - b.number).map((block) => [block.number, block]));
const keptWarps = trace.blocks.flatMap((block) =>
  block.warps.map(({ first, left_out, last }, warp) => {
    const steps = [...first, ...(left_out ? [{ kind: "gap", count: left_out, mask: 0 }] : []), ...last];
    for (const step of steps) Object.assign(step, { block: block.number, warp, place: placeOf(step.site) });
    return { block: block.number, warp, steps, leftOut: left_out };
  }),
);
const warpAt = ({ block, warp }) => keptWarps.find((kept) => kept.block === block && kept.warp === warp);
const allAccesses = keptWarps.flatMap(({ steps }) => steps.filter(isAccess));

// The step at which a thread was on a line: its access that is not allowed, or else its last access there.
function stepOf(who, place) {
  const lane = who?.thread % LANES;
  const steps = (who && warpAt(warpOfThread(who))?.steps.filter((step) => samePlace(step.place, place) && hasLane(step.mask, lane))) || [];
  return steps.find((step) => hasLane(step.stray, lane)) ?? steps.findLast(isAccess) ?? steps[0];
}

const printsByThread = groupBy(run.prints, ({ block, thread }) => `${block} ${thread}`);
const printsOf = ({ block, thread }) => printsByThread.get(`${block} ${thread}`) ?? [];

// Costs

const SECTOR_BYTES = 32, BANK_BYTES = 4, PASS_BYTES = 128;

// The passes that shared memory makes when it serves `together` lanes at a time. Each pass is a list of
// touches, in which no bank has two different words.
function passesOf(step, together) {
  const wordOf = ({ offset }) => Math.floor(offset / Math.max(step.size, BANK_BYTES));
  const lanes = lanesOf(step.mask).map((lane, i) => ({ lane, offset: step.offsets[i] })).filter(({ lane }) => !hasLane(step.stray, lane));
  return [...groupBy(lanes, ({ lane }) => Math.floor(lane / together)).values()].map((group) => {
    const banks = [...groupBy(groupBy(group, wordOf).values(), ([first]) => wordOf(first) % Math.min(LANES, PASS_BYTES / step.size)).values()];
    return range(Math.max(...banks.map(({ length }) => length))).map((pass) => banks.flatMap((words) => words[pass] ?? []));
  });
}

// Wide accesses are served by half or quarter warps. The device's count of conflicts tells which.
function servingOf(step) {
  const fewest = Math.min(LANES, PASS_BYTES / step.size);
  const ways = [LANES, 2 * fewest, fewest].filter((together) => together <= LANES).map((together) => passesOf(step, together));
  const groups = ways.find((way) => way.flat().length - way.length === step.conflicts) ?? ways.at(-1);
  return { passes: groups.flat(), needed: Math.max(1, groups.length) };
}

// How many sectors or passes an access took, and how few could have done.
function costOf(step) {
  const array = trace.arrays[step.array];
  if (!array || step.kind === "atomic") return null;
  if (array.shared) {
    const needed = step.size > BANK_BYTES ? servingOf(step).needed : 1;
    return { unit: ["pass", "passes"], taken: needed + step.conflicts, needed };
  }
  const offsets = new Set(step.offsets);
  const taken = new Set([...offsets].map((offset) => Math.floor(offset / SECTOR_BYTES))).size;
  return { unit: ["sector"], taken, needed: Math.ceil((offsets.size * step.size) / SECTOR_BYTES) };
}

for (const step of allAccesses) step.cost = costOf(step);

// One sector more is only a matter of where the first lane starts.
const wasteOf = ({ cost }) => (!cost || (cost.unit[0] === "sector" && cost.taken <= cost.needed + 1) ? 1 : cost.taken / cost.needed);
const arrayName = (array) => (!array ? "an invalid address" : array.is_scalar ? array.name : `${array.name}[]`);
const accessName = (step) =>
  `${{ load: "load from", store: "store to", atomic: "atomic on" }[step.kind]} ${arrayName(trace.arrays[step.array])}`;
const accessKey = (step) => `${step.site} ${step.kind} ${step.array}`;
const severity = (step) => (step.stray ? Infinity : wasteOf(step));
const worstOf = (steps) => steps.reduce((worst, step) => (severity(step) > severity(worst) ? step : worst));
const costText = ({ cost }) => `${counted(cost.taken, ...cost.unit)} where ${cost.needed} would do`;

// The worst time that each load or store of the source ran, if it was wasteful.
const wastefulAccesses = [...groupBy(allAccesses.filter((step) => !step.stray), accessKey).values()]
  .map(worstOf)
  .filter((step) => wasteOf(step) >= 1.5)
  .sort((a, b) => wasteOf(b) - wasteOf(a));

// The two sides of a race, as {step, touch}: the pair on one element with the fewest barriers between them.
function findRace(finding) {
  const sideOf = (who, place) =>
    (warpAt(warpOfThread(who))?.steps ?? [])
      .filter((step) => isAccess(step) && samePlace(step.place, place) && hasLane(step.mask, who.thread % LANES))
      .map((step) => ({ ...who, step, touch: touchesOf(step).find(({ lane }) => lane === who.thread % LANES) }));
  let best = null;
  const others = sideOf(finding.other_thread, finding.other ?? finding.place);
  for (const one of sideOf(finding.thread, finding.place)) {
    for (const other of others) {
      const apart = one.block === other.block ? Math.abs(one.step.barriers - other.step.barriers) : 0;
      const overlaps = one.touch.offset < other.touch.offset + other.step.size && other.touch.offset < one.touch.offset + one.step.size;
      if (one.step.array === other.step.array && overlaps && (one.step.kind !== "load" || other.step.kind !== "load") && (!best || apart < best.apart))
        best = { sides: [other, one], apart };
    }
  }
  return best?.sides ?? null;
}

for (const finding of run.findings) finding.race = finding.thread && finding.other_thread ? findRace(finding) : null;

// The threads that something is wrong with, each with its reasons.
const blamed = groupBy(
  [
    ...run.findings.filter(({ advice }) => !advice).flatMap((finding) =>
      [finding.thread, finding.other_thread].filter(Boolean).map((who) => ({ ...who, reason: finding.kind }))),
    ...allAccesses.flatMap((step) =>
      lanesOf(step.stray).map((lane) => ({ block: step.block, thread: step.warp * LANES + lane, reason: "an access that is not allowed" }))),
    ...(run.failure?.threads ?? []),
  ],
  ({ block, thread }) => `${block} ${thread}`,
);
const blameOf = ({ block, thread }) => blamed.get(`${block} ${thread}`) ?? [];
