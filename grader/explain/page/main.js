// The page: what went wrong, the four views, and what is left out.

const MOST_OPEN_FINDINGS = 2;
const VIEWS = {
  launch: { title: "Launch", draw: launchView, exists: launch && !launch.error },
  source: { title: "Source", draw: sourceView, exists: run.files.length > 0 },
  memory: { title: "Memory", draw: memoryView, exists: allAccesses.length > 0 },
  steps: { title: "Steps", draw: stepsView, exists: keptWarps.length > 0 },
};
const viewNames = Object.keys(VIEWS).filter((name) => VIEWS[name].exists);
const firstWarp = warpAt(run.chosen) ?? keptWarps[0] ?? run.chosen;
// What each view is showing.
const state = {
  launch: run.thread ?? { block: run.chosen.block, thread: run.chosen.warp * LANES },
  memory: { block: firstWarp.block, warp: firstWarp.warp },
  steps: { block: firstWarp.block, warp: firstWarp.warp },
};
const panel = el("section.card.panel", { role: "tabpanel" });
const tabs = el("nav.tabs", { role: "tablist" }, viewNames.map((name) =>
  el("button", { type: "button", role: "tab", id: `tab-${name}`, onclick: () => show(name, state[name], `#tab-${name}`) }, VIEWS[name].title)));

// Drawing replaces the control that was in use, so `focus` says which takes its place.
function show(name, chosen, focus = `#tab-${name}`) {
  state[name] = chosen;
  for (const tab of tabs.children) {
    tab.setAttribute("aria-selected", tab.id === `tab-${name}`);
    tab.tabIndex = tab.id === `tab-${name}` ? 0 : -1;
  }
  panel.setAttribute("aria-labelledby", `tab-${name}`);
  panel.replaceChildren(el(`div.${name}-view`, null, VIEWS[name].draw(chosen)));
  if (focus) document.querySelector(focus)?.focus();
}

tabs.addEventListener("keydown", ({ key, target }) => {
  ({ ArrowLeft: target.previousElementSibling, ArrowRight: target.nextElementSibling })[key]?.click();
});
document.addEventListener("keydown", ({ key, target, altKey }) => {
  const name = { ArrowLeft: "back", ArrowRight: "forward" }[key];
  if (name && !altKey && !target.closest("select, input, [role=tab]")) panel.querySelector(`button[name=${name}]`)?.click();
});

// What went wrong

function racePicture([first, second]) {
  const side = ({ block, thread, step, touch }) =>
    el("div.side", null, el("b", null, capital(threadName({ block, thread }))), el("span.faint", null, `warp ${step.warp}, lane ${touch.lane}`),
      quote(step.place), el("span", null, `${VERBS[step.kind]} `, el("code", null, touchText(step, touch)), " ", link("Go to this step", () => showStep(step))));
  const arrow = ({ step }, toward) => el(`span.arrow.${(step.kind === "load") === (toward === "right") ? "left" : "right"}`, null, step.kind === "load" ? "reads" : "writes");
  const reason = first.block !== second.block ? "Blocks run in any order" : first.step.barriers === second.step.barriers ? "No barrier lies between them" : "Nothing orders them";
  return el("figure.race", null, side(first),
    el("div.middle", null, el("div", null, arrow(first, "right"), el("code.cell.wrong", null, first.touch.element), arrow(second, "left")),
      el("small", null, `${reason}, so either may come first.`)), side(second));
}

function showFinding(finding, focus) {
  const step = finding.race?.[1].step ?? stepOf(finding.thread, finding.place);
  if (step?.stray) show("memory", step, focus);
  else if (step) showStep(step, focus);
  return Boolean(step);
}

function findingCard(finding) {
  return el(`div.remark.${finding.advice ? "mild" : ""}`, null,
    el("p", null, el("b", null, finding.kind), " ", el("span.text", null, finding.message)),
    finding.race ? racePicture(finding.race) : [quote(finding.place), finding.other && [el("p.faint", null, finding.other_label), quote(finding.other)]],
    finding.remedy && el("p.text", null, finding.remedy),
    !finding.race && stepOf(finding.thread, finding.place) && link("Show me", () => showFinding(finding)));
}

const failureLine = (text) => el(`span.${/^ *- /.test(text) ? "passed" : /^ *\+ /.test(text) ? "failed" : ""}`, null, text);

function problems() {
  const { failure } = run, remark = (title, ...rest) => el("div.remark", null, el("p", null, el("b", null, title)), rest);
  const findings = run.findings.map(findingCard), more = findings.splice(MOST_OPEN_FINDINGS);
  const parts = [
    failure && remark(failure.check, failure.text && el("pre.failure", null, failure.text.split(/^/m).map(failureLine))),
    run.ending && !failure && remark("The program did not end well", el("p.text", null, run.ending)),
    launch?.error && !findings.length && remark("The launch was refused", el("p.text", null, launch.refusal)),
    !launch && el("p.notice", null, "This run launched no kernel."),
    findings, more.length > 0 && el("details", null, el("summary", null, counted(more.length, "more finding")), more),
  ].flat().filter(Boolean);
  return parts.length > 0 && el("section.problems", null, parts);
}

function leftOut() {
  const shortened = keptWarps.filter(({ leftOut }) => leftOut).length;
  const sentences = [
    run.launch_count > 1 && `This is launch ${launch.number} of ${figure(run.launch_count)}, counting from 0; --launch chooses another.`,
    keptWarps.length > 0 && keptBlocks.size < blockCount && `The steps of ${figure(keptBlocks.size)} of the ${figure(blockCount)} blocks were kept; --block adds any other.`,
    shortened > 0 && `${counted(shortened, "warp")} ran too long to keep whole, and lack their middle steps; --block and --warp choose the one that gets most room.`,
    ...run.left_out,
  ].filter(Boolean);
  return el("footer.provenance", null, el("p.left-out", null, sentences.join(" ") || "Nothing of this launch is left out."),
    run.launches.length > 1 && el("details", null, el("summary", null, "The launches"),
      el("pre.quote", null, run.launches.map((each) => `${each.number}  ${launchText(each)}`).join("\n"))),
    el("p", null, `Run on the CPU device, acting as the ${run.gpu}. The steps follow the compiled kernel, whose lines the compiler may have merged or reordered.`));
}

document.querySelector("main").replaceChildren(
  ...[el("header", null, el("h1", null, launch ? launchText(launch) : run.title), launch && el("p.faint", null, run.title)),
    problems(), viewNames.length > 0 && tabs, viewNames.length > 0 && panel, leftOut()].filter(Boolean));

const culprits = [...run.findings.filter(({ advice }) => !advice), ...(run.failure?.writer ? [run.failure.writer] : [])];
// A fault that has a line and no thread, such as a slow kernel or a mistake of the host's, is seen in the source.
const isOfALine = !run.is_asked_for && blamed.size === 0 && [...culprits, run.failure].some((each) => each?.place);
const opening = isOfALine && VIEWS.source.exists ? "source" : viewNames[0];
if ((run.is_asked_for || !culprits.some((culprit) => showFinding(culprit, null))) && opening) show(opening, state[opening], null);
