// Students' text is only ever copied as textContent, or cloned with the markup that escaped it.

const element = (id) => document.getElementById(id);
const table = element("grades");
const rows = [...table.tBodies[0].rows];
const [STUDENT, EXERCISE, STATUS, SCORE, HANDED_IN, NOTES] = [0, 1, 2, 3, 4, 5];
const cell = (row, column) => row.cells[column].textContent.trim();
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const searchText = new Map(
  rows.map((row) => [row, fold([...row.cells].map((each) => each.textContent).join(" ") + " " + row.dataset.person)]),
);
const collator = new Intl.Collator(undefined, { numeric: true });
let chosenBin = "";
let openRow = null;

function filter() {
  const words = fold(element("search").value).split(/\s+/);
  const exercise = element("exercise").value;
  const status = element("status").value;
  for (const row of rows) {
    row.hidden =
      (exercise !== "" && cell(row, EXERCISE) !== exercise) ||
      (status !== "" && cell(row, STATUS) !== status) ||
      (chosenBin !== "" && row.dataset.bin !== chosenBin) ||
      !words.every((word) => searchText.get(row).includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  element("count").textContent = `${shown} of ${rows.length}`;
  element("clear").hidden = shown === rows.length;
}

function choose({ exercise = "", status = "", bin = "" }) {
  element("search").value = "";
  element("exercise").value = exercise;
  element("status").value = status;
  chosenBin = bin;
  filter();
  element("submissions").scrollIntoView();
}

function sortBy(heading) {
  const column = heading.cellIndex;
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const compare = column === SCORE ? (a, b) => a - b : collator.compare;
  const keys = new Map(rows.map((row) => [row, column === SCORE ? Number(row.cells[SCORE].dataset.order) : cell(row, column)]));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  rows.sort((a, b) => direction * compare(keys.get(a), keys.get(b)));
  table.tBodies[0].replaceChildren();
  for (const row of rows) table.tBodies[0].append(row);
}

function neighbour(step) {
  let at = rows.indexOf(openRow) + step;
  while (rows[at]?.hidden) at += step;
  return rows[at];
}

function goTo(row) {
  if (row) location.hash = row.id.slice("row-".length);
}

// The address names the open submission, so that Back closes it and a link can point to it.
function showDetail() {
  const dialog = element("detail");
  openRow = element(`row-${location.hash.slice(1)}`);
  if (!openRow) return dialog.close();
  const result = element(openRow.dataset.result);
  const about = [cell(openRow, EXERCISE), cell(openRow, HANDED_IN), openRow.dataset.file];
  element("who").textContent = cell(openRow, STUDENT);
  element("what").textContent = about.filter(Boolean).join(" · ");
  element("score").textContent = cell(openRow, STATUS) === "missing" ? "missing" : cell(openRow, SCORE) || "not graded";
  element("score").className = `score ${cell(openRow, STATUS)}`;
  element("notes").textContent = cell(openRow, NOTES);
  element("notes").hidden = cell(openRow, NOTES) === "";
  element("result").replaceChildren(result ? result.content.cloneNode(true) : "");
  element("previous").disabled = !neighbour(-1);
  element("next").disabled = !neighbour(1);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

for (const id of ["search", "exercise", "status"]) element(id).addEventListener("input", filter);
for (const button of document.querySelectorAll(".tiles button, .histogram button, #clear"))
  button.addEventListener("click", () => choose(button.dataset));
for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sortBy(heading));
table.tBodies[0].addEventListener("click", (event) => goTo(event.target.closest("tr")));
element("previous").addEventListener("click", () => goTo(neighbour(-1)));
element("next").addEventListener("click", () => goTo(neighbour(1)));
element("close").addEventListener("click", () => element("detail").close());
element("detail").addEventListener("close", () => {
  if (!element("detail").open && location.hash) history.replaceState(null, "", location.href.split("#")[0]);
});
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && element("detail").open && !event.altKey && !event.metaKey) goTo(neighbour(step));
});
window.addEventListener("hashchange", showDetail);

table.classList.toggle("undated", rows.every((row) => cell(row, HANDED_IN) === ""));
element("exercise").hidden = element("exercise").options.length <= 2;
filter();
showDetail();
