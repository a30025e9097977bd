// One warp, a line at a time.

const MOST_ACCESSES_IN_A_STOP = 4, MOST_SHARED_CELLS = 1100, LINES_AROUND = 6;

// The stops of a walk through a warp: the steps that the same lanes took on one line, one after another.
function stopsOf(warp) {
  if (warp.stops) return warp.stops;
  const stops = (warp.stops = []);
  for (const [index, step] of warp.steps.entries()) {
    const last = stops.at(-1), previous = last?.steps.at(-1);
    // The compiler gives the kernel's first line the work on its parameters, wherever they are first used.
    if (last && !step.kind && (step.site === stops[0].site || (step.site === last.site && step.mask === last.mask))) continue;
    const continues = last && step.kind && step.kind !== "gap" && last.site === step.site && (step.mask & ~last.mask) === 0 &&
      previous.kind !== "barrier" && last.steps.length <= MOST_ACCESSES_IN_A_STOP && !(previous.kind === "store" && step.kind === "load");
    if (continues) last.steps.push(step);
    else stops.push({ site: step.site, place: step.place, mask: step.mask, first: index, steps: [step] });
    stops.at(-1).barriers = step.barriers == null ? (last?.barriers ?? 0) : step.barriers + (step.kind === "barrier");
  }
  return stops;
}

function showStep(step, focus) {
  const warp = warpAt(step), index = warp.steps.indexOf(step);
  show("steps", { block: step.block, warp: step.warp, at: stopsOf(warp).findLastIndex(({ first }) => first <= index) }, focus);
}

function excerpt(place) {
  const lines = run.files.find(({ name }) => name === place?.file)?.lines ?? [];
  const first = Math.max(0, Math.min(place?.line - 1 - LINES_AROUND, lines.length - 2 * LINES_AROUND - 1));
  return el("div.listing.excerpt", null, lines.slice(first, first + 2 * LINES_AROUND + 1).map((text, i) =>
    el(`div.line.${first + i + 1 === place.line ? "now" : ""}`, null, el("span.number", null, first + i + 1), el("code", null, text))));
}

function activeLanes(warp, stop) {
  const cells = range(LANES).map((lane) =>
    warp.warp * LANES + lane >= threadCount ? el("span.cell.idle") : el(`span.cell.${hasLane(stop.mask, lane) ? "working" : "quiet"}`, null, lane));
  const present = Math.min(LANES, threadCount - warp.warp * LANES), active = lanesOf(stop.mask).length;
  return [
    el("h3", null, `${active < present ? `${active} of ${present} lanes` : present > 1 ? `All ${present} lanes` : "The only lane"} ${active > 1 ? "run" : "runs"} ${lineName(stop.place)}`,
      active < present && el("span.faint", null, ". The others wait, or have returned.")),
    el("div.lanes-row.active", null, cells),
  ];
}

function sharedArray(array, now, before, readout) {
  const bytes = bytesOf(now.bytes), writers = bytesOf(now.writers), size = elementSize(array, BANK_BYTES);
  const count = Math.floor((Math.min(array.end, bytes.byteLength) - array.start) / size);
  const cells = range(Math.max(0, Math.min(count, MOST_SHARED_CELLS))).map((i) => {
    const offset = array.start + i * size, word = Math.floor(offset / BANK_BYTES), writer = writers.getUint16(2 * word, true) - 1;
    const same = (key, start, length) => before?.[key].substr(2 * start, 2 * length) === now[key].substr(2 * start, 2 * length);
    const value = writer < 0 ? "" : valueText(array, bytes, offset, size), element = array.name + subscript(array, offset, size);
    const text = writer < 0 ? `No thread has written ${element}.` : `${element} = ${value}, written by thread ${indexText(writer, launch.block)}.`;
    const kind = writer < 0 ? "off" : same("bytes", offset, size) && same("writers", 2 * word, 2) ? "quiet" : "store";
    return el(`button.cell.${kind}`, { ...pointing(() => (readout.textContent = text)), "aria-label": text }, el("small", null, subscript(array, offset, size)), value);
  });
  return el("figure", null, el("figcaption", null, array.name, count > cells.length && ` (its first ${figure(cells.length)} elements)`),
    el("div.scroll", null, arrowKeys(el("div.shared", { style: array.columns ? `grid-template-columns: repeat(${array.columns}, minmax(4.2em, 6em))` : "" }, cells))));
}

// Snapshot N was taken as barrier N + 1 opened, and the last as the block ended.
function sharedMemory(warp, stop, isLast) {
  const arrays = trace.arrays.filter(({ shared }) => shared), snapshots = keptBlocks.get(warp.block).snapshots;
  const hasEnd = isLast && snapshots?.some(({ barriers }) => barriers === stop.barriers), number = hasEnd ? stop.barriers : stop.barriers - 1;
  if (!arrays.length || number < 0) return null;
  const at = snapshots?.findIndex(({ barriers }) => barriers === number) ?? -1;
  if (at < 0) return el("p.faint", null, snapshots ? "Shared memory was not kept this far." : ["To see this block's shared memory, run again with ", el("code", null, `--block ${warp.block}`), "."]);
  const readout = el("p.readout", { "aria-live": "polite" }, "Point at an element.");
  return el("section.snapshot", null, el("h3", null, hasEnd ? "Shared memory as the block ends" : `Shared memory at barrier ${number + 1}`),
    legend(["store", "changed since the barrier before"], ["quiet", "as before"], ["off", "never written"]), readout,
    arrays.map((array) => sharedArray(array, snapshots[at], snapshots[at - 1], readout)));
}

function stopDetails(warp, stop, isLast) {
  const [first] = stop.steps;
  if (first.kind === "gap")
    return el("p.notice", null, `${counted(first.count, "step")} are left out here. The warp that is kept at most length is chosen with `,
      el("code", null, `--block ${warp.block} --warp ${warp.warp}`), ".");
  const prints = lanesOf(stop.mask).flatMap((lane) =>
    printsOf({ block: warp.block, thread: warp.warp * LANES + lane }).filter(({ line }) => line === stop.place?.line).map(({ text }) => `lane ${lane}: ${text.replace(/\n$/, "")}`));
  return [
    excerpt(stop.place), activeLanes(warp, stop),
    stop.steps.filter(isAccess).map((step) => [el("h3", null, capital(accessName(step)), " ", link("See it in memory", () => show("memory", step))), laneTable(step)]),
    prints.length > 0 && [el("h3", null, "What these lanes print on this line"), el("pre.quote", null, prints.join("\n"))],
    stop.steps.some(({ kind }) => kind === "barrier") && el("p.verdict.good", null, el("b", null, `Barrier ${stop.barriers}.`), " The warp waits here for the others."),
    sharedMemory(warp, stop, isLast),
  ];
}

function stepsView(chosen) {
  const warp = warpAt(chosen), stops = stopsOf(warp);
  const picker = warpPicker(chosen, (other, key) => show("steps", other, `select[name=${key}]`));
  if (!stops.length) return [el("div.controls", null, picker), el("p.lead", null, `${capital(warpName(chosen))} ran no line of this source.`)];
  const details = el("div.stop"), position = el("output"), slider = el("input", { type: "range", min: 0, max: stops.length - 1, "aria-label": "Step" });
  const go = (to) => {
    chosen.at = slider.value = Math.max(0, Math.min(to, stops.length - 1));
    position.textContent = `Step ${chosen.at + 1} of ${stops.length}`;
    details.replaceChildren(el("div", null, stopDetails(warp, stops[chosen.at], chosen.at === stops.length - 1)));
  };
  const isBarrier = ({ steps }) => steps.some(({ kind }) => kind === "barrier");
  const nextBarrier = () => go([stops.findIndex((stop, i) => i > chosen.at && isBarrier(stop)), stops.length].find((at) => at >= 0));
  const button = (name, text, onclick) => el("button.chip", { type: "button", name, onclick }, text);
  slider.addEventListener("input", () => go(Number(slider.value)));
  go(chosen.at ?? 0);
  return [
    el("div.controls", null, picker, button("back", "← Back", () => go(chosen.at - 1)), button("forward", "Forward →", () => go(chosen.at + 1)),
      stops.some(isBarrier) && button("barrier", "Next barrier", nextBarrier), slider, position),
    details,
  ];
}
