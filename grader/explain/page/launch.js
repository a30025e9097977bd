// The launch: its blocks, their warps and lanes, and what each thread did.

const MOST_DRAWN_BLOCKS = 512, MOST_WARPS_AT_ONCE = 16, MOST_LISTED = 8, GRID_PIXELS = 200;
const touchesMemory = trace.all_working > 0;

function threadState(who) {
  if (blameOf(who).length) return blameOf(who).every(({ is_silent }) => is_silent) ? "silent" : "wrong";
  if (printsOf(who).length) return "printed";
  const block = keptBlocks.get(who.block);
  if (!block) return "unknown";
  return !touchesMemory || hasLane(block.working[warpOfThread(who).warp], who.thread % LANES) ? "working" : "quiet";
}

function launchSentence() {
  const spare = warpCount * LANES - threadCount, quiet = blockCount * threadCount - trace.all_working;
  const finished = touchesMemory && !launch.fault && !run.ending;
  return el("p.lead", null,
    `${counted(blockCount, "block")} of ${counted(threadCount, "thread")}. ${blockCount > 1 ? "Each" : "It"} runs as ${counted(warpCount, "warp")} of 32 lanes`,
    spare ? [", so the last warp has ", el("b", null, `${counted(LANES - spare, "thread")} and ${counted(spare, "idle lane")}`), "."] : ".",
    finished && quiet > 0 && [" ", el("b", null, `${figure(quiet)} of the ${figure(blockCount * threadCount)} threads`), " touch no memory."]);
}

function threadDetails(who) {
  const { warp } = warpOfThread(who), lane = who.thread % LANES, kept = warpAt({ block: who.block, warp });
  const steps = (kept?.steps ?? []).filter((step) => isAccess(step) && hasLane(step.mask, lane));
  const row = (label, items, describe) =>
    items.length > 0 && [el("dt", null, label), el("dd", null,
      items.slice(0, MOST_LISTED).map(describe), items.length > MOST_LISTED && el("span.faint", null, `and ${items.length - MOST_LISTED} more`))];
  const access = (step) =>
    el("span", null, el("code", null, touchText(step, touchesOf(step).find((touch) => touch.lane === lane))), " ", link(lineName(step.place), () => showStep(step)));
  const flat = axesOf(launch.block) === 1 && axesOf(launch.grid) === 1;
  return [
    el("h3", null, capital(threadName(who))),
    el("p", null, el("code", null, `threadIdx ${indexText(who.thread, launch.block)}, blockIdx ${indexText(who.block, launch.grid)}`),
      `: lane ${lane} of warp ${warp}`, flat && blockCount > 1 && `, and thread ${figure(who.block * threadCount + who.thread)} of the grid`, "."),
    el("dl", null,
      row("Wrong", [...new Set(blameOf(who).map(({ reason }) => reason))], (reason) => el("span.failed", null, reason)),
      row("Printed", printsOf(who), ({ text }) => el("code.text", null, text.replace(/\n$/, ""))),
      row("Read", steps.filter(({ kind }) => kind === "load"), access),
      row("Wrote", steps.filter(({ kind }) => kind !== "load"), access)),
    !kept ? el("p.faint", null, "Its reads and writes were not kept. To see them, run again with ", el("code", null, `--block ${who.block} --warp ${warp}`), ".")
      : kept.leftOut ? el("p.faint", null, `${counted(kept.leftOut, "step")} of its warp are left out.`)
      : !steps.length && !printsOf(who).length && el("p.faint", null, "It printed, read and wrote nothing."),
  ];
}

function blockPicture(block, chosen, point) {
  const rows = range(warpCount).map((warp) =>
    el("div.warp", null, el("span.label", null, `warp ${warp}`), el("div.lanes-row", null, range(LANES).map((lane) => {
      const who = { block, thread: warp * LANES + lane };
      if (who.thread >= threadCount) return el("span.cell.idle", { title: `lane ${lane} of warp ${warp} has no thread` });
      const isChosen = chosen.block === block && chosen.thread === who.thread;
      return el(`button.cell.${threadState(who)}.${isChosen ? "chosen" : ""}`,
        { ...pointing((event) => point(who, event)), "data-thread": who.thread, "aria-label": threadName(who) }, who.thread);
    }))));
  return el("figure.block", { "data-block": block }, el("figcaption", null, `Block ${indexText(block, launch.grid)}`),
    el("div.warp.ruler", null, el("span.label", null, "lane"), el("div.lanes-row", null, range(LANES).map((lane) => el("span", null, lane)))), rows);
}

function gridPicture(chosen) {
  const drawn = range(Math.min(blockCount, MOST_DRAWN_BLOCKS)), beyond = [...keptBlocks.keys()].filter((block) => block >= drawn.length);
  const wrong = new Set([...blamed.values()].map(([{ block }]) => block));
  const cell = (block) => {
    const working = trace.working[block], name = `block ${indexText(block, launch.grid)}`;
    const kind = wrong.has(block) ? "wrong" : working == null ? "unknown" : !touchesMemory || working === threadCount ? "working" : working ? "partly" : "quiet";
    return el(`button.cell.${kind}.${keptBlocks.has(block) ? "kept" : ""}.${block === chosen ? "chosen" : ""}`, {
      type: "button", "aria-label": name, "data-block": block, style: `--share: ${(100 * working) / threadCount}%`, title: touchesMemory && working != null ? `${name}: ${counted(working, "thread")} touch memory` : name,
      onclick: () => show("launch", { block, thread: 0 }, `.grid [data-block="${block}"]`),
    });
  };
  const hasRows = axesOf(launch.grid) > 1 && launch.grid[0] <= 64;
  const height = Math.max(8, Math.min(15, Math.floor((GRID_PIXELS * launch.grid[0]) / drawn.length)));
  const hidden = blockCount - drawn.length - beyond.length;
  return arrowKeys(el("figure.grid", null, el("figcaption", null, "The grid ", el("span.faint", null, "Click a block to see its threads.")),
    el("div.blocks", { style: hasRows ? `grid-template-columns: repeat(${launch.grid[0]}, minmax(0, 32px)); --height: ${height}px` : "" }, drawn.map(cell)),
    (hidden > 0 || beyond.length > 0) && el("div.beyond", null, hidden > 0 && el("span.faint", null, `… ${figure(hidden)} more …`), beyond.map(cell)),
    legend(["working.kept", "its steps were kept"],
      touchesMemory && trace.working.some((working) => working < threadCount) && ["partly", "only this share of its threads touch memory"])));
}

function costNotes() {
  return wastefulAccesses.slice(0, 3).map((step) =>
    el("p.notice", null, `${capital(lineName(step.place))}: a warp's ${accessName(step)} takes ${costText(step)}. `, link("See why", () => show("memory", step))));
}

function launchView(chosen) {
  const details = el("aside.details", { "aria-live": "polite" }, threadDetails(chosen));
  const describe = (who) => details.replaceChildren(el("div", null, threadDetails(who)));
  // Pointing only previews a thread, so that the way to the chosen one's links may cross others.
  const point = (who, { type, target }) => {
    describe(who);
    if (type === "mouseenter") return;
    pictures.querySelector(".chosen")?.classList.remove("chosen");
    target.classList.add("chosen");
    state.launch = who;
  };
  const showsAll = blockCount * warpCount <= MOST_WARPS_AT_ONCE;
  const pictures = arrowKeys(el("div.threads", null, (showsAll ? range(blockCount) : [chosen.block]).map((block) => blockPicture(block, chosen, point))));
  pictures.addEventListener("mouseleave", () => describe(state.launch));
  const has = (kind) => pictures.querySelector(`.cell.${kind}`);
  return [
    launchSentence(), costNotes(), !showsAll && blockCount > 1 && gridPicture(chosen.block), pictures,
    legend(has("working") && ["working", touchesMemory ? "reads or writes" : "runs"], has("printed") && ["printed", "prints"],
      has("quiet") && ["quiet", "runs, but touches no memory"], has("idle") && ["idle", "idle lane: no thread"],
      has("wrong") && ["wrong", run.failure?.threads.some((each) => "is_silent" in each) ? "prints, and should not" : "goes wrong"],
      has("silent") && ["silent", "should print, and does not"], has("unknown") && ["unknown", "not kept"]),
    el("p.readout", null, "Point at a thread to see what it did, and click to keep it."),
    details,
  ];
}
